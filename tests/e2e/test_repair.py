"""`run --repair` gives an unmodified program right counters, and changes nothing else."""

import json
import signal
import subprocess
import sys
import time

import pytest
from attaching import same_as_bare
from faults import FAULTS
from harness import (
    CALIBRATE,
    HEAVY,
    LAYER,
    PROGRAMS,
    ROOT,
    accusations,
    check,
    clwitness,
    driver,
    environment,
    record,
    run,
)
from live_runs import side_by_side
from repairs import LYING_LAYER, SCENES, run_repaired, under_second_recorder
from verdicts import described

AUTOTUNE = (sys.executable, ROOT / "tests/programs/autotune.py")
REAL_DRIVERS = [
    "neo-cpu-transfer",
    "neo-svm",
    "rocm-marker",
    "rocm-suspended",
    "rocm-host-map",
    "clvk",
    "pocl-cuda",
    "pocl-remote",
    "openclon12",
]
# At a low bandwidth the probe takes minutes.
EVERY_FAULT = [
    tuple(case.values[:2])
    for cases in FAULTS.values()
    for case in [one for one in cases if "bandwidth" not in one.id][: None if HEAVY else 1]
] + [(script, "mixed") for script in REAL_DRIVERS]


def judge_from_above(directory, case):
    script, workload = case
    command = under_second_recorder(directory, PROGRAMS / "workload", *workload.split())
    result = run_repaired(directory, driver("sim", directory, script), *command, status=None)
    return result, [check(trace) for trace in (directory / "traces").glob("*.clwt")]


from_above = side_by_side(judge_from_above)


@pytest.mark.parametrize("case", EVERY_FAULT, ids=" / ".join)
def test_second_recorder_above_the_repair_finds_no_fault(from_above, case):
    result, reports = from_above[case].result()
    if case[0] == "refuse-profiling":
        assert result.returncode == 2
        assert "CL_QUEUE_PROFILING_ENABLE (counter-unavailable)" in result.stderr
        return
    assert result.returncode == 0, result.stderr
    # The probe cannot learn of a fault that strikes one particular command.
    if "only=" in case[0] and "needs no repair" in result.stderr:
        assert "Verdict: faulty" in result.stderr
        return
    above, _ = sorted(reports, key=lambda report: len(accusations(report)))
    assert not accusations(above), described(accusations(above)) + result.stderr


# Milliseconds for which a busy machine can keep the host from seeing that a kernel has ended.
TIME_SLICE = 4


def least_times(output):
    """Each candidate's least reading, and its least true time. Load raises these least."""
    candidates = json.loads(output)
    return ([min(one[key]) for one in candidates] for key in ("read", "truth"))


@pytest.mark.parametrize(
    "lie", [{"COUNTER_SCALE": 3 / 125}, {"DURATION_SCALE": 0}, {"DURATION_SCALE": 0.5}], ids=str
)
def test_autotuner_reads_the_truth_over_real_timings(tmp_path, lie):
    result = run_repaired(
        tmp_path, driver("pocl", tmp_path) | LYING_LAYER | lie | CALIBRATE, *AUTOTUNE, 9
    )
    read, truth = least_times(result.stdout)
    assert read == [pytest.approx(time, abs=max(0.15 * time, TIME_SLICE)) for time in truth]
    assert truth[read.index(min(read))] <= min(truth) + TIME_SLICE

    report = check(tmp_path / "traces")
    assert accusations(report)
    assert report["program_readings"]["state"] != "wrong"
    assert "--repair was on" in result.stderr


def test_autotuner_on_rusticl(tmp_path):
    result = run_repaired(tmp_path, driver("rusticl", tmp_path), *AUTOTUNE, 9)
    # The truth is another run of the kernel here, so load on the machine can part the two.
    read, truth = least_times(result.stdout)
    assert all(0.1 < one / other < 10 for one, other in zip(read, truth, strict=True))
    assert max(read) > 3 * min(read)


@pytest.mark.parametrize("script", ["zero types=marker,barrier", "rocm-marker"])
def test_time_between_markers_is_the_kernels(tmp_path, script):
    env = driver("sim", tmp_path, script)
    lines = run_repaired(tmp_path, env, PROGRAMS / "between_markers", 5_000_000).stdout.splitlines()
    assert len(lines) == 10
    for line in lines:
        between, kernel, _, whole = map(int, line.split()[1:])
        assert kernel == pytest.approx(5_000_000, rel=0.01)
        assert kernel <= between <= whole


KERNEL_THEN_WRITE = """
import numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
cells, buffer = numpy.zeros(16), cl.Buffer(context, cl.mem_flags.READ_WRITE, 128)
kernel = cl.Kernel(cl.Program(context, "kernel void spin(int n) {}").build(), "spin")
event = kernel(queue, (1,), None, numpy.int32(50_000_000))
cl.enqueue_copy(queue, buffer, cells, is_blocking=True)
queue.finish()
print(event.profile.end - event.profile.start)
"""


def test_a_blocking_write_does_not_end_the_kernel_before_it(tmp_path):
    env = driver("sim", tmp_path, "rate=3/125") | LYING_LAYER | {"EARLY_WRITES": 1}
    env |= {"PYOPENCL_NO_CACHE": 1}
    result = run_repaired(tmp_path, env, sys.executable, "-c", KERNEL_THEN_WRITE)
    assert int(result.stdout) == pytest.approx(50_000_000, rel=0.01)


def test_honest_driver_is_left_alone(tmp_path):
    result = run_repaired(tmp_path, driver("sim", tmp_path), PROGRAMS / "between_markers", 1000)
    assert "needs no repair" in result.stderr
    assert "changed no value" in result.stderr


def test_each_run_probes_anew(tmp_path):
    for script, words in [("rate=3/125", "multiplied by 41.6667"), ("", "needs no repair")]:
        assert words in run_repaired(tmp_path, driver("sim", tmp_path, script), "true").stderr


def test_namesakes_get_their_own_repairs(tmp_path):
    env = profile_of(tmp_path, driver("sim", tmp_path, "name=a rate=3/125; name=a rate=2"))
    first = record(tmp_path / "traces", PROGRAMS / "between_markers", 5_000_000, env=env)
    assert int(first.stdout.split()[2]) == pytest.approx(5_000_000, rel=0.01)
    assert first.stderr == ""


@pytest.mark.parametrize(
    ("probed", "met"), [("rate=3/125", ""), ("zero types=marker", "rate=3/125")]
)
def test_another_drivers_profile_is_refuted(tmp_path, probed, met):
    env = profile_of(tmp_path, driver("sim", tmp_path, probed)) | {"CLWITNESS_SIM": met}
    result = record(tmp_path / "traces", PROGRAMS / "between_markers", 5_000_000, env=env)
    assert result.stderr.count("contradict the repair profile") == 1
    kernels = [int(line.split()[2]) for line in result.stdout.splitlines()]
    # Neither 42 times too long nor too short. Load can lengthen a host timing, within its error.
    assert 4_000_000 < min(kernels[2:]) < 50_000_000

    report = check(tmp_path / "traces")
    assert any("fell back on host timing" in note for note in report["notes"])
    assert_error_holds(report, 10 * 5_002_000)


def assert_error_holds(report, truth):
    row = next(row for row in report["durations"] if row["name"])
    assert abs(row["read_total_ns"] - truth) <= row["read_excess"] * row["read_total_ns"]


def test_a_pause_stays_inside_the_stated_error(tmp_path):
    env = profile_of(tmp_path, driver("sim", tmp_path, "stretch=0 types=kernel"))
    attached = env | {"OPENCL_LAYERS": LAYER, "CLWITNESS_OUTPUT": tmp_path / "traces"}
    command = [PROGRAMS / "wait_shapes", "one-kernel", "10", "20000000"]
    with subprocess.Popen(command, env=environment(attached)) as program:
        while program.poll() is None:
            for order in (signal.SIGSTOP, signal.SIGCONT):
                program.send_signal(order)
                time.sleep(0.04)
    report = check(tmp_path / "traces")
    assert_error_holds(report, 10 * 20_002_000)
    assert "Keep running with --repair" in accusations(report)[0]["remedy"]


def profile_of(tmp_path, env):
    clwitness("probe", "--repair-profile", "profile", env=env, status=None, cwd=tmp_path)
    return env | {"CLWITNESS_REPAIR": tmp_path / "profile"}


def test_profile_works_through_the_environment_alone(tmp_path):
    env = profile_of(tmp_path, driver("sim", tmp_path, "rate=3/125"))
    output = record(tmp_path / "traces", PROGRAMS / "between_markers", 5_000_000, env=env).stdout
    assert int(output.split()[2]) == pytest.approx(5_000_000, rel=0.01)

    # The trace keeps the driver's own values.
    report = check(tmp_path / "traces")
    assert [finding["rule"] for finding in accusations(report)] == ["clock-rate"]
    assert report["program_readings"]["state"] != "wrong"


@pytest.mark.parametrize("content", [None, b"", b"not a profile"])
def test_bad_profile_is_named_and_harmless(tmp_path, content):
    if content is not None:
        (tmp_path / "profile").write_bytes(content)
    env = driver("sim", tmp_path) | {"CLWITNESS_REPAIR": tmp_path / "profile"}
    result = record(tmp_path / "traces", PROGRAMS / "between_markers", 1000, env=env)
    assert "nothing is repaired" in result.stderr
    assert len(result.stdout.splitlines()) == 10


FAULTY = {
    "sim": ("constants", {}, ["late-counts"]),
    "rusticl": ("", {}, ["reckless"]),
    "pocl": ("", LYING_LAYER | {"DURATION_SCALE": 0}, []),
    "intel": ("", {}, ["valid-waits"]),
}


@pytest.mark.parametrize("name", FAULTY)
def test_results_are_the_bare_ones(tmp_path, name):
    script, lie, options = FAULTY[name]
    env = profile_of(tmp_path, driver(name, tmp_path, script) | lie)
    same_as_bare("layer", env, tmp_path, PROGRAMS / "differential", 1, 10, 300, *options)
    bare = run(PROGRAMS / "standoffs", *SCENES, env=env).stdout
    assert run_repaired(tmp_path, env, PROGRAMS / "standoffs", *SCENES).stdout == bare
