"""The trace outlasts whatever the program does, and the program whatever befalls the trace."""

import errno
import os
import random
import resource
import shutil
import signal
import struct
import subprocess
import time

import pytest
from harness import HEAVY, LAYER, PROGRAMS, check, clwitness, driver, environment, heavy, run
from recordings import function_names, no_work, only_trace, parse, records, schema, tally

MODES = ["map", "write"]
WAITS = ["finish", "wait", "finish-elsewhere", "read", "poll", "callback", "other-queue"]


class Survivor:
    """Runs tests/programs/survivor.cpp under the layer, on the no-work driver unless told."""

    def __init__(self, tmp_path):
        self.out = tmp_path / "out"
        self.progress_file = tmp_path / "progress"
        self.env = no_work(tmp_path) | {
            "OPENCL_LAYERS": LAYER,
            "CLWITNESS_OUTPUT": self.out,
            "SURVIVOR_PROGRESS": self.progress_file,
        }
        self.reset()

    def reset(self):
        shutil.rmtree(self.out, ignore_errors=True)
        self.progress_file.write_bytes(bytes(16))

    def run(self, *arguments, env=None, before=(), **options):
        return run(
            *before, PROGRAMS / "survivor", *arguments, env=self.env | (env or {}), **options
        )

    def start(self, *arguments, env=None):
        command = [PROGRAMS / "survivor", *map(str, arguments)]
        return subprocess.Popen(command, env=environment(self.env | (env or {})))

    def progress(self):
        """The launches that had returned, and those that had been waited for."""
        return struct.unpack("QQ", self.progress_file.read_bytes())

    def require_nothing_lost(self, in_flight=0):
        returned, waited = self.progress()
        report = check(self.out)
        counts = report["commands"]
        assert not report["damaged"]
        assert report["verdict"] != "faulty"
        assert returned <= counts["enqueued"] <= returned + in_flight
        assert counts["timed"] >= waited
        assert counts["timed"] + counts["pending"] == counts["enqueued"]
        return report

    def require_stopped_early(self, result, ending, error=0):
        assert result.stderr.count("\n") == 1
        assert "recording stopped" in result.stderr
        trace = only_trace(self.out)
        assert (trace.header.ending, trace.header.error_number) == (ending, error)
        assert trace.header.unrecorded_commands > 0
        report = check(self.out)
        assert report["commands"]["enqueued"] == self.progress()[0]
        assert report["commands"]["timed"] > 0
        assert (report["complete"], report["damaged"]) == (False, False)
        assert "incomplete" in clwitness("check", self.out, status=None).stdout


@pytest.fixture
def survivor(tmp_path):
    return Survivor(tmp_path)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


@pytest.mark.parametrize("mode", MODES)
def test_kill_at_a_random_moment(survivor, mode):
    for _ in range(50 if HEAVY else 6):
        survivor.reset()
        program = survivor.start("endless", 3, env={"CLWITNESS_WRITE_MODE": mode})
        enough = random.randrange(1, 20_000 if mode == "map" else 2000)
        until(lambda enough=enough: survivor.progress()[0] >= enough)
        program.kill()
        program.wait()
        assert only_trace(survivor.out).header.ending == schema().ENDING_NONE
        assert not survivor.require_nothing_lost(in_flight=3)["complete"]


@pytest.mark.parametrize(("mode", "writes"), [("map", range(1, 18, 2)), ("write", range(1, 24))])
def test_kill_in_the_middle_of_a_write(survivor, mode, writes):
    traces = 0
    for write in writes:
        survivor.reset()
        env = {"CLWITNESS_WRITE_MODE": mode, "SURVIVOR_KILL_AT_WRITE": write}
        survivor.run("endless", 1, env=env, status=-signal.SIGKILL)
        if list(survivor.out.glob("*.clwt")):
            traces += 1
            assert records(only_trace(survivor.out), "process")
            survivor.require_nothing_lost(in_flight=1)
        else:
            assert survivor.progress() == (0, 0)
    assert traces > len(writes) / 2


@pytest.mark.parametrize(
    ("death", "status"), [("segfault", -signal.SIGSEGV), ("abort", -signal.SIGABRT), ("_exit", 3)]
)
def test_sudden_death_on_a_real_driver(survivor, tmp_path, death, status):
    def no_core():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    survivor.run(death, "finish", env=driver("pocl", tmp_path), status=status, preexec_fn=no_core)
    counts = survivor.require_nothing_lost()["commands"]
    assert (counts["timed"], counts["pending"]) == (50, 7)


@pytest.mark.parametrize("name", [pytest.param("sim", marks=pytest.mark.sanitize), "pocl"])
@pytest.mark.parametrize("wait", WAITS)
def test_counters_are_in_the_trace_before_the_program_knows(survivor, tmp_path, name, wait):
    survivor.run("_exit", wait, env=driver(name, tmp_path), status=3)
    # These two ways of waiting are commands themselves.
    extra = int(wait in ("read", "other-queue"))
    counts = survivor.require_nothing_lost(in_flight=extra)["commands"]
    assert (counts["timed"], counts["pending"]) == (50 + extra, 7)


@pytest.mark.parametrize(
    ("mode", "script", "function"),
    [
        ("map", "hang only=4", "clEnqueueNDRangeKernel"),
        ("map", "never-complete only=4", "clFinish"),
        ("write", "never-complete only=4", "clFinish"),
    ],
)
def test_hang_shows_the_call_that_never_returned(survivor, tmp_path, mode, script, function):
    def open_calls():
        trace = only_trace(survivor.out)
        return [function_names(trace).get(chunk.open_call & 1023) for chunk in trace.chunks]

    env = driver("sim", tmp_path, script) | {"CLWITNESS_WRITE_MODE": mode}
    program = survivor.start("work", 10, env=env)
    try:
        until(lambda: survivor.progress()[0] == (10 if function == "clFinish" else 3))
        until(lambda: open_calls() == [function])
    finally:
        program.kill()
        program.wait()
    assert function in clwitness("check", survivor.out, status=None).stdout


@pytest.mark.parametrize("mode", MODES)
def test_forked_children_write_their_own_traces(survivor, mode):
    survivor.run("fork", 10, env={"CLWITNESS_WRITE_MODE": mode})
    report = survivor.require_nothing_lost()
    assert (report["files"], report["complete"]) == (6, True)
    assert report["commands"]["pending"] == 0


@pytest.mark.sanitize
@pytest.mark.parametrize(("how", "counts"), [("exec", [30, 100]), ("spawn", [30, 200])])
def test_another_program_writes_its_own_trace(survivor, how, counts):
    survivor.run(how)
    assert sorted(tally(parse(path))["completion"] for path in survivor.out.iterdir()) == counts
    survivor.require_nothing_lost()


def test_many_processes_in_one_directory(survivor):
    programs = [survivor.start("work", 1000) for _ in range(24)]
    assert [program.wait() for program in programs] == [0] * 24
    report = survivor.require_nothing_lost()
    assert (report["files"], report["commands"]["timed"]) == (24, 24_000)


@pytest.mark.parametrize("mode", MODES)
def test_program_that_closes_and_reuses_every_descriptor(survivor, tmp_path, mode):
    survivor.run("descriptors", tmp_path / "victim", env={"CLWITNESS_WRITE_MODE": mode})
    assert (tmp_path / "victim").read_bytes() == b""
    assert survivor.require_nothing_lost()["complete"]


def test_program_that_changes_directory(survivor, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    env = {"CLWITNESS_OUTPUT": "out", "SURVIVOR_CHDIR": "elsewhere"}
    survivor.run("work", 5000, env=env, cwd=tmp_path)
    assert not list((tmp_path / "elsewhere").iterdir())
    assert survivor.require_nothing_lost()["complete"]


@pytest.mark.sanitize
def test_thousands_of_short_threads(survivor):
    survivor.run("threads", 3000)
    assert survivor.require_nothing_lost()["commands"]["timed"] == 6000
    trace = only_trace(survivor.out)
    assert len(records(trace, "thread")) == 3001
    assert len({chunk.writer for chunk in trace.chunks}) <= 5


@pytest.mark.sanitize
def test_program_that_never_waits(survivor):
    survivor.run("never-wait", 20_000)
    assert survivor.require_nothing_lost()["commands"]["timed"] == 20_000


def test_callback_that_never_comes_loses_no_counters(survivor, tmp_path):
    survivor.run("unheard-callback", env=driver("sim", tmp_path, "no-callbacks"))
    assert survivor.require_nothing_lost()["commands"]["timed"] == 3


def test_spin_on_a_counter_does_not_fill_the_trace(survivor, tmp_path):
    survivor.run("spin-on-counter", env=driver("sim", tmp_path, "kernel-base=200ms"))
    results = [query.result for query in records(only_trace(survivor.out), "profiling_query")]
    assert results in ([-7, 0], [0])


def test_events_that_never_complete_are_let_go(survivor):
    survivor.run("never-wait", 200_000, env={"CLWITNESS_NO_WORK_STALL": 1})
    counts = check(survivor.out)["commands"]
    assert counts["pending"] + counts["lost"] == 200_000
    assert 90_000 < counts["pending"] < 120_000


def test_steady_path_allocates_nothing(survivor):
    # The driver allocates each event.
    assert int(survivor.run("allocations", 50_000).stdout) == 50_000


@pytest.mark.sanitize
@pytest.mark.parametrize("mode", MODES)
def test_size_limit(survivor, mode):
    env = {"CLWITNESS_MAX_SIZE": "100k", "CLWITNESS_WRITE_MODE": mode}
    survivor.require_stopped_early(survivor.run("work", 9000, env=env), schema().ENDING_SIZE_LIMIT)
    assert 90 << 10 < next(survivor.out.iterdir()).stat().st_size <= 100 << 10


def test_file_size_limit_of_the_process(survivor):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (70_000, 70_000))

    result = survivor.run("work", 9000, preexec_fn=limit)
    survivor.require_stopped_early(result, schema().ENDING_SIZE_LIMIT)


def test_write_that_the_disk_cuts_short(survivor):
    result = survivor.run("work", 9000, env={"SURVIVOR_FULL_AT_WRITE": 5})
    survivor.require_stopped_early(result, schema().ENDING_WRITE_FAILED, errno.ENOSPC)


@pytest.mark.parametrize("mode", MODES)
def test_disk_that_really_fills(survivor, tmp_path, mode):
    if run("unshare", "-rm", "mount", "-t", "tmpfs", "none", tmp_path, status=None).returncode:
        pytest.skip("cannot mount a small file system")
    disk = tmp_path / "disk"
    disk.mkdir()
    script = f'mount -t tmpfs -o size=100k none {disk} && "$@" && cp -r {disk} {survivor.out}'
    env = {"CLWITNESS_OUTPUT": disk, "CLWITNESS_WRITE_MODE": mode}
    result = survivor.run("work", 9000, env=env, before=["unshare", "-rm", "sh", "-c", script, "-"])
    survivor.require_stopped_early(result, schema().ENDING_WRITE_FAILED, errno.ENOSPC)


@pytest.mark.parametrize(
    "env",
    [
        {"CLWITNESS_OUTPUT": "/proc/no/such/place"},
        {"CLWITNESS_OUTPUT": "progress/under-a-file"},
        {"CLWITNESS_MAX_SIZE": "1"},
        {"SURVIVOR_FULL_AT_WRITE": 1},
    ],
)
def test_trace_that_cannot_be_made(survivor, tmp_path, env):
    result = survivor.run("work", 100, env=env, cwd=tmp_path)
    assert result.stderr.count("\n") == 1
    assert survivor.progress() == (100, 100)
    assert not list(survivor.out.glob("*"))


def test_warning_into_a_closed_pipe_does_not_kill(survivor):
    reader, writer = os.pipe()
    os.close(reader)
    env = environment(survivor.env | {"CLWITNESS_MAX_SIZE": "1"})
    assert subprocess.call([PROGRAMS / "survivor", "work", "10"], env=env, stderr=writer) == 0
    os.close(writer)


@pytest.mark.parametrize(("file_system", "mapped"), [(0xEF53, True), (0x6969, False)])
def test_network_file_system_is_not_mapped(survivor, tmp_path, file_system, mapped):
    env = driver("sim", tmp_path, "hang only=15") | {"SURVIVOR_FILE_SYSTEM": file_system}
    program = survivor.start("work", 20, env=env)
    try:
        until(lambda: survivor.progress() == (14, 10))
        with open(f"/proc/{program.pid}/maps") as maps:
            assert (str(survivor.out) in maps.read()) == mapped
    finally:
        program.kill()
        program.wait()
    survivor.require_nothing_lost()


def test_recording_starts_no_thread(survivor):
    program = survivor.start("endless", 1)
    try:
        until(lambda: survivor.progress()[1] > 1000)
        assert len(os.listdir(f"/proc/{program.pid}/task")) == 2
    finally:
        program.kill()
        program.wait()


def test_nothing_is_overwritten_or_written_through_a_link(survivor, tmp_path):
    host = os.uname().nodename.partition(".")[0]
    stem = f"{survivor.out}/survivor.{host}.$$"
    plant = f"""
        mkdir {survivor.out} && echo precious > victim && echo earlier > {stem}.clwt &&
        ln -s ../victim {stem}.part && ln -s ../unborn {stem}.2.part &&
        ln -s ../victim {stem}.2.clwt && ln -s ../unborn {stem}.3.clwt && exec "$@"
    """
    survivor.run("work", 10, before=["sh", "-c", plant, "-"], cwd=tmp_path)
    assert (tmp_path / "victim").read_text() == "precious\n"
    assert not (tmp_path / "unborn").exists()
    earlier, trace = sorted(
        (path for path in survivor.out.iterdir() if not path.is_symlink()),
        key=lambda path: len(path.name),
    )
    assert earlier.read_text() == "earlier\n"
    assert trace.name.endswith(".4.clwt")
    assert tally(parse(trace))["completion"] == 10


def test_trace_holds_no_source_arguments_or_environment(survivor, tmp_path):
    env = driver("pocl", tmp_path) | {"SECRET": "swordfish"}
    survivor.run("_exit", "read", "hunter2", env=env, status=3)
    data = next(survivor.out.iterdir()).read_bytes()
    assert b"mark" in data
    for private in (b"swordfish", b"hunter2", b"cells[at]", bytes(tmp_path)):
        assert private not in data


@pytest.mark.sanitize
@pytest.mark.parametrize("mode", MODES)
def test_long_records(survivor, mode):
    survivor.run("long-lists", 200, env={"CLWITNESS_WRITE_MODE": mode})
    assert survivor.require_nothing_lost()["commands"]["timed"] == 200
    assert records(only_trace(survivor.out), "enqueue")[-1].wait_list == [2 * 199] * 1024


@heavy
def test_trace_past_two_gibibytes(survivor):
    survivor.run("long-lists", 750_000, env={"CLWITNESS_MAX_SIZE": "4G"}, timeout=3000)
    assert next(survivor.out.iterdir()).stat().st_size > 2 << 30
    report = survivor.require_nothing_lost()
    assert (report["commands"]["timed"], report["complete"]) == (750_000, True)
    survivor.reset()
