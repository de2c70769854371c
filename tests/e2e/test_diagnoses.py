"""Why a run is slow: each habit gets its diagnosis, idle time its cause, and good programs none."""

import json
import re
import sys

import pytest
from harness import DATA, PROGRAMS, ROOT, clwitness, driver, record

MS = 1_000_000
HABITS = PROGRAMS / "slow_habits"


def report(*arguments):
    return json.loads(clwitness("report", "--format", "json", *arguments).stdout)


def diagnoses(*arguments):
    return {found["id"]: found for found in reversed(report(*arguments)["diagnoses"])}


def trace(tmp_path, habit, script="", name="sim", env=None):
    """Returns the traces, and the nanoseconds that the program slept."""
    env = driver(name, tmp_path, script) | (env or {})
    traces = tmp_path / habit.replace(" ", "-")
    output = record(traces, HABITS, *habit.split(), env=env).stdout
    return traces, int(output.split()[-1]) if output else 0


@pytest.mark.parametrize(
    ("name", "expected", "words"),
    [
        ("driver-submits-late.csv", "late-submit", "142 times"),
        ("two-queues-never-overlap.csv", "queues-never-overlap", "95 times"),
        ("tuner-during-clock-ramp.csv", "unsteady", "ranking of its variants is void"),
        ("odd-global-size.clwt", "small-work-groups", "Round the size up to 18,002,176"),
    ],
)
def test_the_first_screen_of_a_recorded_case(name, expected, words):
    assert report(DATA / "why" / name)["diagnoses"][0]["id"] == expected
    assert words in " ".join(clwitness("report", DATA / "why" / name).stdout.split())


def test_a_capture_is_offered_only_where_one_can_be_made():
    assert (
        "--capture" in diagnoses(DATA / "why/odd-global-size.clwt")["small-work-groups"]["remedy"]
    )
    assert "--capture" not in clwitness("report", DATA / "why/tuner-during-clock-ramp.csv").stdout


def test_the_odd_size_on_a_gpu_is_set_against_its_neighbour():
    found = diagnoses(DATA / "why" / "odd-global-size.clwt")
    assert found["small-work-groups"]["gain_ns"] == pytest.approx(311 * MS, rel=0.01)
    assert re.search("clEnqueueReadBuffer.*`cells`", found["call-waits-for-kernel"]["message"])


@pytest.mark.parametrize(
    ("habit", "script", "name", "expected"),
    [
        ("odd-and-even-size", "", "pocl", "small-work-groups"),
        ("finish-each", "latency=30us", "sim", "wait-per-launch"),
        ("pause", "", "sim", "host-stall"),
        ("no-flush", "lazy", "sim", "missing-flush"),
        ("poll", "", "rusticl", "missing-flush"),
        ("rebuild", "", "pocl", "repeated-build"),
        ("new-buffers", "", "pocl", "object-churn"),
        ("keep-events", "", "sim", "leaked-events"),
    ],
)
def test_a_habit_is_named_until_its_remedy_is_applied(tmp_path, habit, script, name, expected):
    turns = 1000 if name != "sim" else MS
    slow, _ = trace(tmp_path, f"{habit} slow {turns}", script, name)
    fixed, _ = trace(tmp_path, f"{habit} fixed {turns}", script, name)
    assert expected in diagnoses(slow)
    if habit == "pause":  # a pause of 5 ms outlasts a kernel of 4
        assert not diagnoses(fixed).get(expected, {}).get("gain_ns")
    else:
        assert expected not in diagnoses(fixed)


@pytest.mark.parametrize(
    ("habit", "script", "expected", "cost"),
    [
        ("read-after-kernel", "", "call-waits-for-kernel", 100 * MS),
        ("back-to-back", "delay=3ms types=kernel every=4", "late-submit", 75 * MS),
        ("back-to-back", "slow=3 types=kernel every=2", "unsteady", 200 * MS),
        ("cold-reads", "slow=4 types=read from=4", "slow-transfer", 20 * 42 * MS),
        ("tiny-launches", "delay=10us types=kernel", "launch-bound", None),
        ("no-wait", "", "unfinished-work", None),
    ],
)
def test_the_time_at_stake(tmp_path, habit, script, expected, cost):
    found = diagnoses(trace(tmp_path, habit, script)[0])[expected]
    if cost:
        assert 0.7 * cost < found["cost_ns"] < 1.05 * cost


def test_one_group_on_eight_compute_units(tmp_path):
    env = {"POCL_MAX_PTHREAD_COUNT": 8}
    traces, _ = trace(tmp_path, "one-group slow 50000", name="pocl", env=env)
    found = diagnoses(traces)["few-work-groups"]
    assert "at most 1 of the device's 8 compute units" in found["message"]
    assert found["gain_ns"] is None


@pytest.mark.parametrize("habit", ["back-to-back", "pipeline"])
def test_a_well_written_program_gets_none(tmp_path, habit):
    assert diagnoses(trace(tmp_path, habit)[0]) == {}


def test_the_recorders_reading_of_counters_is_no_stall_of_the_program(tmp_path):
    options = ("--spin=20000", "--burst=2000", "--rounds=20", "--pause-us=0", "kernels")
    record(tmp_path / "traces", PROGRAMS / "workload", *options, env=driver("sim", tmp_path))
    assert "host-stall" not in diagnoses(tmp_path / "traces")


def idle(traces):
    return {row["cause"]: row["total_ns"] for row in report(traces)["idle"]}


@pytest.mark.parametrize(
    ("habit", "script", "budget", "cause", "planted"),
    [
        ("pause", "", "unlimited", "not-enqueued", None),
        ("pause-between-bursts", "", "0.1", "not-enqueued", None),
        ("user-event", "", "unlimited", "dependency", None),
        ("no-flush", "lazy", "5", "not-submitted", None),
        ("read-after-kernel", "latency=5ms", "5", "not-started", 10 * 5 * MS),
        ("rebuild", "first-launch=20ms", "5", "build", 9 * 20 * MS),
    ],
)
def test_planted_idle_time_gets_its_cause(tmp_path, habit, script, budget, cause, planted):
    traces, slept = trace(tmp_path, habit, script, env={"CLWITNESS_BUDGET": budget})
    causes = idle(traces)
    assert causes[cause] >= 0.95 * (planted or slept), causes


def test_a_budget_may_hide_the_cause_of_idle_time_but_gives_no_other(tmp_path):
    traces, slept = trace(tmp_path, "user-event", env={"CLWITNESS_BUDGET": "0.1"})
    causes = idle(traces)
    assert causes["dependency"] + causes.get("unknown", 0) >= 0.95 * slept, causes


def test_no_cause_is_ruled_out_where_the_counters_say_nothing(tmp_path):
    traces, _ = trace(tmp_path, "read-after-kernel", "constants latency=50ms")
    assert "None of the causes" not in clwitness("report", traces).stdout


def test_the_report_says_what_each_kernel_is():
    (limits,) = report(DATA / "format-1.2/budget.clwt")["device_time"]["limits"]
    assert limits["name"] == "spin"
    assert limits["max_group_size"] > 0


def test_a_region_is_told_whose_kernel_it_waited_for(tmp_path):
    program = ROOT / "tests" / "programs" / "late_regions.py"
    env = driver("sim", tmp_path) | {"PYTHONPATH": ROOT / "tools/python", "PYOPENCL_NO_CACHE": 1}
    record(tmp_path / "traces", sys.executable, "-B", program, env=env)
    found = diagnoses(tmp_path / "traces")
    assert re.search(
        "region `light` .* in region `heavy`", found["call-waits-for-kernel"]["message"]
    )
    assert "region `hasty`" in found["unfinished-work"]["message"]


def test_polling_in_vain_is_waiting_for_a_flush(tmp_path):
    traces, slept = trace(tmp_path, "poll", "lazy")
    assert diagnoses(traces)["missing-flush"]["cost_ns"] > 0.95 * slept > 280 * MS


def test_run_names_the_largest(tmp_path):
    env = driver("sim", tmp_path, "lazy")
    said = clwitness("run", "-o", tmp_path / "traces", "--", HABITS, "no-flush", env=env).stderr
    assert re.search(r"^missing-flush, \d+ ms to gain: `work` lay in its queue", said, re.M)


def test_each_has_a_page_and_a_row_in_the_manual():
    table = clwitness("explain", "--format", "markdown", "diagnoses").stdout
    assert table in (ROOT / "docs" / "why.md").read_text()
    for name in re.findall(r"`([\w-]+)`", table):
        assert "What to do" in clwitness("explain", name).stdout
