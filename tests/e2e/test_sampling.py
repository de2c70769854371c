"""CLWITNESS_SAMPLE, on a loop over four kernels with a few rare commands between."""

from collections import defaultdict

import pytest
from harness import PROGRAMS, check, clwitness, driver, record
from recordings import commands, function_names, only_trace

ENQUEUED = 16_144


def sample(tmp_path, value):
    """For each kernel or function, whether each of its commands got an event; and the run."""
    env = driver("sim", tmp_path, "kernel-base=1us latency=0") | {"CLWITNESS_SAMPLE": value}
    result = record(tmp_path / "out", PROGRAMS / "kernel_mix", env=env)
    trace = only_trace(tmp_path / "out")
    names = function_names(trace)
    timed = defaultdict(list)
    for _, shape, kernel in commands(trace):
        timed[kernel or names[shape.function]].append(shape.event != shape.EVENT_NONE)
    assert sum(map(len, timed.values())) == ENQUEUED
    return timed, result


@pytest.mark.parametrize("one_in", [4, 32])
def test_each_kernel_of_a_loop_gets_its_share(tmp_path, one_in):
    timed, _ = sample(tmp_path, one_in)
    for kernel in "abcd":
        # Past the first commands, which are favoured. The bounds are six deviations wide.
        later = timed[kernel][200:]
        mean = len(later) / one_in
        assert abs(sum(later) - mean) < 6 * mean**0.5
        assert len({index % 4 for index, chosen in enumerate(later) if chosen}) == 4
    assert timed["a"] != timed["b"]


@pytest.mark.sanitize
def test_rare_commands_are_not_missed(tmp_path):
    timed, _ = sample(tmp_path, 1000)
    assert timed["rare"] == [True] * 4
    assert timed["clEnqueueMarkerWithWaitList"][:5] == [True] * 5
    assert all(5 <= sum(timed[kernel]) < 100 for kernel in "abcd")


def test_zero_leaves_only_the_programs_own_events(tmp_path):
    timed, _ = sample(tmp_path, 0)
    assert {kind: sum(marks) for kind, marks in timed.items() if any(marks)} == {
        "clEnqueueReadBuffer": 100
    }


def test_verdict_says_that_the_trace_was_sampled(tmp_path):
    timed, _ = sample(tmp_path, 32)
    report = check(tmp_path / "out")
    assert (report["verdict"], report["sample"]) == ("clean", 32)
    assert report["commands"]["timed"] == sum(map(sum, timed.values()))
    assert report["commands"]["timed"] + report["commands"]["untimed"] == ENQUEUED
    assert "sampl" in clwitness("check", tmp_path / "out").stdout.lower()


@pytest.mark.parametrize("value", ["-1", "often", "4294967296"])
def test_senseless_value_is_named_and_ignored(tmp_path, value):
    timed, result = sample(tmp_path, value)
    assert all(map(all, timed.values()))
    assert result.stderr.count("\n") == 1
    assert f"CLWITNESS_SAMPLE={value}" in result.stderr
