"""What lets a recording stay on: a budget, a ring, and a trace that something truncates."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from attaching import WAYS, attached, same_as_bare
from harness import (
    LAYER,
    PROGRAMS,
    check,
    clwitness,
    driver,
    environment,
    heavy,
    record,
    run,
)
from recordings import commands, no_work, only_trace, require_no_proof
from verdicts import assert_clean, judge_simulated, the_accusation

BUDGET = {"CLWITNESS_BUDGET": 2}
QUICK = "kernel-base=1us latency=0"
MANY = "--spin=0 --burst=200 --rounds=1000 kernels"
MB = 1 << 20


def test_cheap_recording_is_whole(tmp_path):
    report = judge_simulated(tmp_path, "", "--spin=20000000 --rounds=20 kernel", BUDGET)
    assert_clean(report)
    assert report["commands"]["timed"] == report["commands"]["enqueued"] == 20


@pytest.mark.sanitize
def test_costly_recording_counts_the_rest(tmp_path):
    report = judge_simulated(tmp_path, QUICK, MANY, BUDGET)
    assert_clean(report)
    counts = report["commands"]
    assert counts["timed"] + counts["untimed"] == counts["enqueued"] == 200_000
    assert 0 < counts["timed"] < counts["untimed"]
    assert report["devices"][0]["commands"] == counts

    (row,) = report["durations"]
    assert (row["count"], row["state"], row["at_most_ns"]) == (200_000, "unconfirmed", None)
    text = " ".join(clwitness("report", tmp_path / "traces").stdout.split())
    assert "200,000" in text
    assert "estimate" in text


@pytest.mark.parametrize(
    ("script", "rule"),
    [("rate=3/125", "clock-rate"), ("zero counters=submit", "counter-placeholder")],
)
def test_budget_still_catches_a_fault(tmp_path, script, rule):
    the_accusation(judge_simulated(tmp_path, f"{QUICK} {script}", MANY, BUDGET), rule)


def test_a_gap_is_no_idle_spell(tmp_path):
    assert_clean(judge_simulated(tmp_path, f"{QUICK} idle-stop=1s", f"--threads=3 {MANY}", BUDGET))


def test_rare_kernels_are_still_met(tmp_path):
    record(tmp_path / "out", PROGRAMS / "kernel_mix", env=driver("sim", tmp_path, QUICK) | BUDGET)
    exported = clwitness("export", "--format", "jsonl", tmp_path / "out").stdout.splitlines()
    timed = [row for row in map(json.loads, exported) if row["outcome"] == "timed"]
    assert {"rare", "a", "b", "c", "d"} <= {row["name"] for row in timed}
    assert "MARKER" in {row["command"] for row in timed}


def test_budget_of_zero_forces_and_adds_nothing(tmp_path):
    env = driver("sim", tmp_path)
    clwitness("run", "--budget", 0, "-o", tmp_path / "out", PROGRAMS / "plain_loop", env=env)
    assert {shape.event for _, shape, _ in commands(only_trace(tmp_path / "out"))} == {0}
    report = check(tmp_path / "out")
    assert report["commands"]["untimed"] == 120
    assert not report["devices"][0]["profiling_forced"]


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "setting",
    [{"CLWITNESS_BUDGET": 0}, {"CLWITNESS_BUDGET": 0.01}, {"CLWITNESS_KEEP_LAST": "1M"}],
    ids=str,
)
def test_answers_are_the_bare_ones(tmp_path, setting):
    command = (PROGRAMS / "differential", 1, 10, 300, "counts")
    output, report = same_as_bare("layer", driver("sim", tmp_path) | setting, tmp_path, *command)
    assert report["commands"]["enqueued"] - report["commands"]["failed"] == int(output.split()[-1])


def launches(tmp_path, env, threads, count):
    env = no_work(tmp_path) | env
    record(tmp_path / "out", PROGRAMS / "launches", env=env, input=f"{threads} 100 {count}\n")
    (trace,) = (tmp_path / "out").iterdir()
    return trace


@pytest.mark.parametrize("mode", ["map", "write"])
@pytest.mark.parametrize(("threads", "count"), [(1, 400_000), (4, 100_000)])
def test_ring_keeps_its_size_and_counts_what_it_dropped(tmp_path, threads, count, mode):
    env = {"CLWITNESS_KEEP_LAST": "2M", "CLWITNESS_WRITE_MODE": mode}
    trace = launches(tmp_path, env, threads, count)
    assert trace.stat().st_size <= 2 * MB
    report = check(trace)
    counts = report["commands"]
    assert counts["timed"] + counts["lost"] == counts["enqueued"] == threads * count
    assert counts["lost"] > counts["timed"] > 0
    assert not report["damaged"]
    require_no_proof(report)


@heavy
def test_ring_is_not_held_to_the_size_limit(tmp_path):
    env = {"CLWITNESS_KEEP_LAST": "8M", "CLWITNESS_MAX_SIZE": "16M"}
    trace = launches(tmp_path, env, 1, 10_000_000)
    assert trace.stat().st_size <= 8 * MB
    assert check(trace)["commands"]["enqueued"] == 10_000_000


def test_ring_names_a_fault(tmp_path):
    env = {"CLWITNESS_KEEP_LAST": "1M"}
    report = judge_simulated(tmp_path, f"{QUICK} rate=3/125", MANY, env)
    the_accusation(report, "clock-rate")
    assert report["commands"]["lost"] > 0


class Service:
    """A program that launches from two threads until it is killed."""

    def __init__(self, tmp_path, way, env):
        self.traces = tmp_path / "traces"
        (tmp_path / "progress").write_bytes(bytes(16))
        self.progress = tmp_path / "progress"
        env = attached(way, no_work(tmp_path) | env, tmp_path) | {
            "SURVIVOR_PROGRESS": self.progress
        }
        self.process = subprocess.Popen(
            [PROGRAMS / "survivor", "endless", "2"], env=environment(env)
        )

    def launched(self):
        return int.from_bytes(self.progress.read_bytes()[:8], "little")

    def await_launches(self, count):
        goal = self.launched() + count
        while self.launched() < goal:
            assert self.process.poll() is None
            time.sleep(0.01)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


def test_ring_can_be_judged_at_any_moment_and_after_a_kill(tmp_path):
    with Service(tmp_path, "layer", {"CLWITNESS_KEEP_LAST": "2M"}) as service:
        for _ in range(5):
            service.await_launches(100_000)
            report = check(service.traces)
            assert not report["damaged"]
            require_no_proof(report)
    report = check(service.traces)
    assert not report["damaged"]
    assert report["commands"]["timed"] > 0
    assert service.launched() <= report["commands"]["enqueued"] <= service.launched() + 2


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("ring", [{}, {"CLWITNESS_KEEP_LAST": "2M"}], ids=["file", "ring"])
def test_program_outlives_truncation(tmp_path, way, ring):
    with Service(tmp_path, way, ring) as service:
        for size in (0, 4096, 0):
            service.await_launches(20_000)
            for trace in service.traces.glob("*.clwt"):
                os.truncate(trace, min(size, trace.stat().st_size))
        service.await_launches(20_000)
    # The earlier ones were emptied. A store into a mapping need not change a file's time.
    report = check(max(service.traces.glob("*.clwt"), key=lambda trace: trace.stat().st_size))
    assert report["commands"]["timed"] > 0
    assert not report["damaged"]
    assert report["commands"]["enqueued"] <= service.launched() + 2
    require_no_proof(report)


OWN_BUS_ERROR = """
import ctypes, faulthandler, mmap, sys, tempfile
if sys.argv[1] == "before": faulthandler.enable()
import pyopencl as cl
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
cl.enqueue_marker(queue).wait()
if sys.argv[1] == "after": faulthandler.enable()
file = tempfile.TemporaryFile()
file.truncate(4096)
page = mmap.mmap(file.fileno(), 4096)
file.truncate(0)
page[0] = 1
"""


@pytest.mark.parametrize("handler", ["none", "before", "after"])
def test_programs_own_bus_error_takes_its_usual_course(tmp_path, handler):
    env = driver("sim", tmp_path) | {"OPENCL_LAYERS": LAYER, "CLWITNESS_OUTPUT": tmp_path / "out"}
    result = run(sys.executable, "-c", OWN_BUS_ERROR, handler, env=env, status=-signal.SIGBUS)
    assert ("Bus error" in result.stderr) == (handler != "none")
    assert check(tmp_path / "out")["commands"]["timed"] == 1
