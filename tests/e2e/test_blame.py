"""Each fault is named once, on the right counters, and durations that are good are kept."""

import csv
import json

import pytest
from harness import DATA, accusations, clwitness
from report_support import report as time_report
from verdicts import described, judge, judge_together

BLAME = DATA / "blame"
KERNEL = "CL_COMMAND_NDRANGE_KERNEL"

# For each file: the rule, level and count of each finding, and whether it affects durations.
CASES = {
    "pocl-cuda-7.1-h100.clwt": [("counter-order", "proven", 1877, False)],
    "pocl-remote-6.0.clwt": [
        ("clock-step", "proven", 138, False),
        ("outside-host-window", "proven", 164, False),
    ],
    "neo-blocking-write-wake-5us.csv": [("outside-host-window", "proven", 39, False)],
    "rocm-suspended-earlier-with-maps.csv": [("clock-step", "proven", 100, False)],
    "rocm-marker-after-host-work.csv": [("counter-order", "proven", 100, True)],
    "rocm-markers-around-kernel.csv": [("markers-too-close", "suspect", 100, True)],
    "neo-svm-end-at-first-query.csv": [("wait-billed-as-work", "suspect", 200, True)],
    "two-clocks-first-run-sane.csv": [("clock-step", "proven", 9, False)],
    "proof-beside-suspicion.csv": [
        ("dependency-order", "proven", 1, False),
        ("wait-billed-as-work", "suspect", 4, True),
    ],
    "batches-interleaved.csv": [],
    "long-wait-no-host-times.csv": [],
}


def summary(report):
    keys = ("rule", "level", "count", "affects_durations")
    return [tuple(finding[key] for key in keys) for finding in accusations(report)]


def exported(trace):
    lines = clwitness("export", "--format", "jsonl", trace).stdout.splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("name", CASES)
def test_findings(name):
    assert summary(judge(BLAME / name)) == CASES[name]


@pytest.mark.parametrize(
    "name", [name for name, found in CASES.items() if found and not any(one[3] for one in found)]
)
def test_shifted_durations_stay_measured(name):
    for row in exported(BLAME / name):
        assert (row["basis"], row["duration"]) == ("measured", row["end"] - row["start"])
    assert "wrong" not in {row["state"] for row in judge(BLAME / name)["durations"]}


def test_second_clock_on_a_gpu_leaves_the_programs_durations_alone():
    trace = BLAME / "pocl-cuda-7.1-h100.clwt"
    report = judge(trace)
    (row,) = report["durations"]
    own_sum = sum(one["end"] - one["start"] for one in exported(trace))
    assert (row["state"], row["total_ns"]) == ("confirmed", own_sum)
    assert str(own_sum) in json.dumps(time_report(trace)["device_time"])
    assert "discredited-counter-read" not in [one["rule"] for one in report["findings"]]
    assert "do not subtract QUEUED or SUBMIT" in report["program_readings"]["message"]
    clwitness("check", "--fail-on", "program", trace)


@pytest.mark.parametrize(
    ("name", "rules", "launches", "own_sum"),
    [
        ("pocl-cuda-7.1-h200.clwt", ["counter-order"], 300, 741_430_517),
        ("pocl-remote-6.0.clwt", ["clock-step", "outside-host-window"], 20, 108_923_431),
    ],
)
def test_kernel_total_is_what_the_program_printed(name, rules, launches, own_sum):
    trace = DATA / "runs" / name
    report = judge(trace)
    assert [finding["rule"] for finding in accusations(report)] == rules
    assert [row["state"] for row in report["durations"] if row["name"]] == ["confirmed"]
    kernels = [row["duration"] for row in exported(trace) if row["name"]]
    assert sum(kernels[-launches:]) == own_sum


def test_two_clocks_are_no_jump():
    report = judge(BLAME / "pocl-remote-6.0.clwt")
    assert "jump" not in described(report["findings"])
    assert len(report["devices"][0]["other_clocks"]) == 1


def write_table(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.mark.parametrize("zero_submit", [False, True])
def test_stopped_clock_is_named_beside_a_submit_that_runs_on(tmp_path, zero_submit):
    rows = []
    for index in range(12):
        host, busy = 10**9 + index * 30_000_037, 5 * 10**9 + index * 2_100_013
        rows.append(
            {"host_enter": host, "host_return": host + 9000, "host_done": host + 2_050_000}
            | {"submit": 0 if zero_submit else host + 4 * 10**9, "start": busy + 20_000}
            | {"end": busy + 2_020_000 + index}
        )
    report = judge(write_table(tmp_path / "table.csv", rows))
    rules = {finding["rule"] for finding in accusations(report)}
    assert rules == {"clock-stops-when-idle"} | ({"counter-placeholder"} if zero_submit else set())
    assert [row["state"] for row in report["durations"]] == ["confirmed"]


@pytest.fixture(scope="module")
def reports(request, tmp_path_factory):
    return judge_together(request, tmp_path_factory)


WORK = "--spin=2000000 --rounds=20"


@pytest.mark.parametrize(
    ("script", "workload", "rules", "kernels_hold"),
    [
        ("neo-cpu-transfer", f"{WORK} kernel transfers", {"clock-step"}, True),
        ("rocm-marker", f"{WORK} markers", {"markers-too-close"}, True),
        ("rocm-suspended", f"{WORK} kernel transfers", {"clock-step"}, True),
        ("pocl-cuda", f"{WORK} kernel", {"counter-order"}, True),
        ("pocl-remote", f"{WORK} mixed", {"clock-step", "outside-host-window"}, True),
        ("openclon12", f"{WORK} kernel", {"clock-rate"}, True),
        (
            "late=4294967296 counters=start,end,complete from=9",
            f"{WORK} kernel",
            {"clock-step"},
            True,
        ),
        ("frozen types=kernel from=9", f"{WORK} kernel", {"counter-stale"}, False),
    ],
)
def test_habit_of_a_real_driver(reports, script, workload, rules, kernels_hold):
    report = reports[script, workload].result()
    assert {one["rule"] for one in accusations(report)} == rules, described(report["findings"])
    states = {row["state"] for row in report["durations"] if row["command_type"] == KERNEL}
    assert ("wrong" not in states) == kernels_hold


@pytest.mark.parametrize("script", ["clvk", "neo-svm", "rocm-host-map"])
@pytest.mark.parametrize("workload", [f"{WORK} kernel transfers"])
def test_habit_that_shows_now_and_then_spares_the_kernels(reports, script, workload):
    rows = reports[script, workload].result()["durations"]
    assert [row["state"] != "wrong" for row in rows if row["command_type"] == KERNEL] == [True]
