"""`run --serialize` times each command on the host. It changes no result, and never deadlocks."""

import json
import sys

import pytest
from attaching import attached, same_as_bare
from bent_durations import kernel_rows
from harness import PROGRAMS, ROOT, accusations, check, clwitness, driver, record, run
from repairs import SCENES, SERIALIZE

OPTIONS = {
    "sim": ["late-counts"],
    "pocl": [],
    "rusticl": ["reckless"],
    "oclgrind": ["valid-waits"],
    "pocl7": [],
    "intel": ["valid-waits"],
}
# What needs a driver that really runs kernels, native ones too.
MORE_SCENES = {"pocl": ["native-kernel", "shared-flag", "threads"]}


@pytest.mark.parametrize("name", OPTIONS)
def test_random_calls_give_the_bare_answers(tmp_path, name):
    command = (PROGRAMS / "differential", 1, 10, 300, *OPTIONS[name])
    _, report = same_as_bare("layer", driver(name, tmp_path) | SERIALIZE, tmp_path, *command)
    assert report["commands"]["lost"] == 0


@pytest.mark.parametrize("way", ["layer", "shim"])
@pytest.mark.parametrize(
    "name", [pytest.param("sim", marks=pytest.mark.sanitize), "pocl", "rusticl", "intel"]
)
def test_no_deadlock(tmp_path, name, way):
    command = (PROGRAMS / "standoffs", *SCENES, *MORE_SCENES.get(name, []))
    env = driver(name, tmp_path) | SERIALIZE
    _, report = same_as_bare(way, env, tmp_path, *command, timeout=120)
    assert any("Not isolated" in note for note in report["devices"][0]["notes"])


@pytest.mark.parametrize("way", ["layer", "shim"])
def test_callback_set_under_its_own_lock_does_not_deadlock(tmp_path, way):
    # Not compared with a bare run, which deadlocks whenever its kernel wins the race.
    env = attached(way, driver("pocl", tmp_path) | SERIALIZE, tmp_path)
    assert run(PROGRAMS / "standoffs", "late-callback", env=env).stdout == "late-callback 1\n"


@pytest.mark.parametrize("script", ["constants", "refuse-profiling", "stretch=0 types=kernel"])
def test_batch_is_timed_without_the_drivers_counters(tmp_path, script):
    env = driver("sim", tmp_path, script)
    program = (PROGRAMS / "workload", "--spin=20000000", "--burst=5", "--rounds=2", "kernels")
    result = clwitness("run", "--serialize", "-o", tmp_path / "traces", "--", *program, env=env)
    assert "--serialize was on" in result.stderr

    exported = clwitness("export", "--format", "jsonl", tmp_path / "traces").stdout
    rows = [json.loads(line) for line in exported.splitlines()]
    assert [row["basis"] for row in rows] == ["isolated"] * 10
    assert min(row["duration"] for row in rows) == pytest.approx(20_000_000, rel=0.05)
    for kind in ("text", "json", "html"):
        assert "--serialize" in clwitness("report", "--format", kind, tmp_path / "traces").stdout


def test_kernels_on_rusticl_get_figures_of_their_own(tmp_path):
    env = driver("rusticl", tmp_path) | SERIALIZE
    output = record(
        tmp_path / "traces", sys.executable, ROOT / "tests/programs/autotune.py", 3, env=env
    ).stdout
    exported = clwitness("export", "--format", "jsonl", tmp_path / "traces").stdout
    rows = [json.loads(line) for line in exported.splitlines()]
    times = {}
    for candidate in json.loads(output):
        size = candidate["items"]
        times[size] = min(row["duration"] for row in rows if row["global_size"] == str(size)) / 1e6
        assert 0 < times[size] <= min(candidate["truth"])
    assert times[max(times)] > 3 * times[min(times)]


def test_status_query_that_waits_for_the_kernel_is_no_error(tmp_path):
    env = driver("sim", tmp_path, "constants lazy status-blocks") | SERIALIZE
    record(
        tmp_path / "traces",
        PROGRAMS / "workload",
        "--spin=40000000",
        "--rounds=20",
        "kernel",
        env=env,
    )
    report = json.loads(clwitness("report", "--format", "json", tmp_path / "traces").stdout)
    (row,) = report["device_time"]["kernels"]
    assert row["error_ns"] < 0.5 * row["total_ns"]


def test_it_confirms_what_a_late_wait_leaves_open(tmp_path):
    def states(name, env):
        # Kernels so long that a busy machine adds little to their host times.
        record(tmp_path / name, PROGRAMS / "wait_shapes", "late", 8, 40_000_000, env=env)
        assert not accusations(check(tmp_path / name))
        return kernel_rows(tmp_path / name)["heavy"]["state"]

    env = driver("sim", tmp_path, "kernel-unit=3ns")
    assert states("plain", env) == "unconfirmed"
    assert states("serialized", env | SERIALIZE) == "confirmed"


def test_an_idle_queue_does_not_wait_for_anothers_callback(tmp_path):
    env = driver("pocl", tmp_path) | SERIALIZE
    assert (
        record(tmp_path, PROGRAMS / "standoffs", "idle-finish", env=env).stdout == "idle-finish 2\n"
    )


@pytest.mark.parametrize("script", ["lazy", ""])
def test_says_when_its_flush_hid_a_hang(tmp_path, script):
    env = driver("sim", tmp_path, script) | SERIALIZE
    record(tmp_path / "traces", PROGRAMS / "standoffs", "unflushed-poll", env=env)
    assert ("would hang" in str(check(tmp_path / "traces")["notes"])) == (script == "lazy")


COPY_BESIDE_LAUNCH = """
import threading, time, numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
kernel = cl.Program(context, "kernel void idle(void) {}").build().idle
cells, buffer = numpy.zeros(16), cl.Buffer(context, cl.mem_flags.READ_WRITE, 128)
waits = []
def repeat(call):
    queue = cl.CommandQueue(context)
    for _ in range(200):
        start = time.monotonic()
        call(queue).wait()
        waits.append(time.monotonic() - start)
copier = threading.Thread(target=repeat, args=[lambda q: cl.enqueue_copy(q, buffer, cells)])
copier.start()
repeat(lambda q: kernel(q, (1,), None))
copier.join()
print(max(waits))
"""


def test_call_sites_do_not_stall_threaded_python(tmp_path):
    env = driver("pocl", tmp_path) | SERIALIZE | {"CLWITNESS_CALL_SITES": 1}
    # A stall ends only when the turn is taken away, after ten seconds.
    assert float(record(tmp_path, sys.executable, "-c", COPY_BESIDE_LAUNCH, env=env).stdout) < 10
