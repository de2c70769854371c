"""The default budget and its estimates, on a simulated driver whose events cost what a GPU's do.

Nothing here is timed: costs are counted in events, and the truth is the script's.
"""

import json

import pytest
from harness import PROGRAMS, check, clwitness, driver, record
from recordings import only_trace, records
from verdicts import assert_clean, judge_simulated, the_accusation

DEFAULT = {"CLWITNESS_BUDGET": ""}
# More than a GPU's, so that even a busy machine is too quick to time everything.
EVENT_COST = 20_000
# A launch takes 1 us and a nanosecond for each turn, timed or not.
SCRIPT = f"kernel-base=1us latency=0 event-cost={EVENT_COST}"


def speeds(tmp_path, *arguments, env=DEFAULT, script=SCRIPT):
    """The row of the program's kernel, the report, and the true total."""
    env = driver("sim", tmp_path, script) | env
    result = record(tmp_path / "out", PROGRAMS / "speeds", *arguments, env=env)
    launches, turns, _ = map(int, result.stdout.split())
    report = check(tmp_path / "out")
    assert_clean(report)
    (row,) = report["durations"]
    assert row["count"] == report["commands"]["enqueued"] == launches
    return row, report, 1000 * launches + turns


def test_short_program_is_timed_in_full(tmp_path):
    row, report, truth = speeds(tmp_path, "short")
    assert (report["commands"]["untimed"], row["total_ns"]) == (0, truth)


@pytest.mark.sanitize
def test_events_of_a_fast_loop_keep_within_the_budget(tmp_path):
    _, report, _ = speeds(tmp_path, "steady", script=f"gpu-costs {SCRIPT}")
    trace = only_trace(tmp_path / "out")
    elapsed = sum(one.time_delta for chunk in trace.chunks for one in chunk.records)
    events = report["commands"]["timed"]
    assert 300 < events < (10e6 + 0.05 * elapsed) / EVENT_COST
    assert sum(one.cost for one in records(trace, "cluster")) > 0.4 * events * EVENT_COST


@pytest.mark.parametrize(
    ("pattern", "env"),
    [
        *((pattern, DEFAULT) for pattern in ("steady", "bursty", "slowdown")),
        *((pattern, {"CLWITNESS_SAMPLE": 32}) for pattern in ("steady", "speedup")),
    ],
    ids=str,
)
def test_estimate_is_near_the_truth_or_says_how_far(tmp_path, pattern, env):
    """A stall can pass for a slow kernel, so tests/unit/estimate checks the accuracy, seeded."""
    row, report, truth = speeds(tmp_path, pattern, env=env)
    assert report["commands"]["untimed"] > 0
    assert abs(row["total_ns"] - truth) <= max(0.15 * truth, row["estimate_error_ns"])


def test_counts_are_exact_in_regions_and_at_call_sites(tmp_path):
    env = {"CLWITNESS_BUDGET": 0.1, "CLWITNESS_CALL_SITES": 1}
    speeds(tmp_path, "bursty", env=env)
    assert records(only_trace(tmp_path / "out"), "skipped")
    report = json.loads(clwitness("report", "--format=json", tmp_path / "out").stdout)
    for places in ("regions", "call_sites"):
        assert sorted(one["commands"] for one in report["by_place"][places]) == [240, 30_000]


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ("query-error every=99", "counter-unavailable"),
        ("zero counters=end,complete every=99", "counter-placeholder"),
        ("swap every=99", "counter-order"),
        ("late=9s counters=end,complete every=99", "outside-host-window"),
        ("swap every=7 from=10000", "counter-order"),
    ],
)
def test_default_run_catches_a_fault_of_one_command_in_a_hundred(tmp_path, fault, rule):
    workload = "--spin=0 --burst=100 --rounds=300 kernels"
    report = judge_simulated(tmp_path, f"{SCRIPT} {fault}", workload, DEFAULT)
    assert report["commands"]["untimed"] > 0
    the_accusation(report, rule)


@pytest.mark.parametrize(("directory", "shared"), [(0o1777, False), (0o755, True)])
def test_trace_in_a_directory_of_all_is_its_owners_alone(tmp_path, directory, shared):
    (tmp_path / "out").mkdir()
    (tmp_path / "out").chmod(directory)
    record(tmp_path / "out", PROGRAMS / "plain_loop", env=driver("sim", tmp_path), umask=0o022)
    (trace,) = (tmp_path / "out").iterdir()
    assert trace.stat().st_mode & 0o777 == (0o644 if shared else 0o600)
