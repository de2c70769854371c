"""Jobs of many processes, under Open MPI and Slurm, and directories of many files."""

import json
import os
import re
import shutil
import socket

import pytest
from harness import (
    BUILD,
    CLWITNESS,
    accusations,
    check,
    clwitness,
    driver,
    optional_path,
    record,
    run,
)

SAXPY = BUILD / "examples/saxpy"
COMMANDS = 53  # in one run of it

# Over loopback, with as many ranks as asked for, whoever runs the tests on however few cores.
MPIRUN = ("mpirun", "--mca", "oob_tcp_if_include", "lo", "--bind-to", "none")
MPIRUN += ("--allow-run-as-root", "--oversubscribe", "-n")


def ranks_in_names(directory):
    names = [file.name for file in directory.iterdir()]
    assert all(socket.gethostname().split(".")[0] in name for name in names)
    return sorted(int(re.search(r"rank\D?(\d+)", name)[1]) for name in names)


def faulty_on_rank(variable, rank):
    script = f'[ "${variable}" != {rank} ] || export CLWITNESS_SIM=constants; exec "$0"'
    return ("sh", "-c", script, SAXPY)


def assert_only_rank_2_of_4_is_blamed(traces):
    assert ranks_in_names(traces) == [0, 1, 2, 3]
    report = check(traces)
    assert report["commands"]["timed"] == 4 * COMMANDS
    assert len(report["devices"]) == 1
    found = [(finding["rule"], finding["count"]) for finding in accusations(report)]
    assert found == [("counter-placeholder", COMMANDS)]
    for text in (clwitness("check", traces, status=1).stdout, clwitness("report", traces).stdout):
        assert re.search(r"rank\s+2\b", text)


def test_launcher_around_mpirun_on_a_real_driver(tmp_path):
    traces = tmp_path / "traces"
    clwitness("run", "-o", traces, "--", *MPIRUN, 3, SAXPY, env=driver("pocl", tmp_path))
    assert ranks_in_names(traces) == [0, 1, 2]
    report = check(traces)
    assert (report["verdict"], len(report["devices"])) == ("clean", 1)
    assert report["commands"]["timed"] == 3 * COMMANDS


def test_launcher_inside_mpirun(tmp_path):
    traces = tmp_path / "traces"
    launcher = (CLWITNESS, "run", "-o", traces, "--")
    program = faulty_on_rank("OMPI_COMM_WORLD_RANK", 2)
    run(*MPIRUN, 4, *launcher, *program, env=driver("sim", tmp_path))
    assert_only_rank_2_of_4_is_blamed(traces)


def test_mpi_rank_wins_inside_a_slurm_batch_script(tmp_path):
    env = driver("sim", tmp_path, "constants") | {"SLURM_PROCID": 0}
    record(tmp_path / "traces", *MPIRUN, 3, SAXPY, env=env)
    assert ranks_in_names(tmp_path / "traces") == [0, 1, 2]
    assert [finding["count"] for finding in accusations(check(tmp_path / "traces"))] == [
        3 * COMMANDS
    ]


def test_slurm_variables(tmp_path):
    for rank in range(4):
        env = driver("sim", tmp_path) | {"SLURM_PROCID": rank}
        record(tmp_path / "traces", *faulty_on_rank("SLURM_PROCID", 2), env=env)
    assert_only_rank_2_of_4_is_blamed(tmp_path / "traces")


def test_real_slurm(tmp_path):
    """Needs a cluster whose one node is this machine."""
    srun = (optional_path("CLWITNESS_TEST_SRUN"), "--overcommit", "--ntasks=4")
    program = faulty_on_rank("SLURM_PROCID", 2)
    record(tmp_path / "traces", *srun, *program, env=driver("sim", tmp_path))
    assert_only_rank_2_of_4_is_blamed(tmp_path / "traces")


def test_clocks_of_different_processes_are_never_compared(tmp_path):
    for rank, clock in enumerate(["epoch=5s", "epoch=90000s drift=80", "follow=realtime"]):
        env = driver("sim", tmp_path, clock) | {"SLURM_PROCID": rank}
        record(tmp_path / "traces", SAXPY, env=env)
    report = check(tmp_path / "traces")
    assert (report["verdict"], len(report["devices"])) == ("clean", 1)


def peak_kilobytes(*arguments):
    # Two cores, since each worker holds a file.
    limited = ("taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2])))
    # One heap: how many glibc makes for the workers is chance.
    env = {"MALLOC_ARENA_MAX": 1}
    result = run(*limited, "time", "--format=%M", CLWITNESS, *arguments, env=env, status=None)
    return int(result.stderr.split()[-1]), json.loads(result.stdout)


@pytest.mark.parametrize("subcommand", ["check", "report"])
def test_a_thousand_files_need_no_more_memory_than_a_few(tmp_path, subcommand):
    record(tmp_path / "one", SAXPY, env=driver("sim", tmp_path, "constants every=2"))
    (original,) = (tmp_path / "one").iterdir()
    peaks = []
    # Enough to keep each of the up to eight workers busy.
    few = 4 * min(os.cpu_count(), 8)
    for count in (few, 1000):
        directory = tmp_path / str(count)
        directory.mkdir()
        for index in range(count):
            shutil.copy(original, directory / f"{index}.clwt")
        peak, output = peak_kilobytes(subcommand, "--format=json", directory)
        assert output["commands"]["timed"] == count * COMMANDS
        peaks.append(peak)
        shutil.rmtree(directory)
    # What is left is the list of the files' names.
    assert peaks[1] - peaks[0] < 3000
