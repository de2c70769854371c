"""The advice on a program's own use of profiling, each beside the nearest correct program."""

import pytest
from verdicts import assert_clean, judge_simulated, rules_of

ROUNDS = 12


@pytest.mark.parametrize(
    ("script", "workload", "rule"),
    [
        ("", "read-times", "query-without-profiling"),
        ("always-profile", "read-times", "query-without-profiling"),
        ("", "--profile=1 read-early", "query-before-complete"),
        ("", "--profile=1 read-last", "last-event-only"),
    ],
)
def test_mistake_is_advice(tmp_path, script, workload, rule):
    report = judge_simulated(tmp_path, script, workload)

    assert_clean(report)
    assert [(one["rule"], one["count"]) for one in report["findings"]] == [(rule, ROUNDS)]


@pytest.mark.parametrize(
    "workload",
    [
        "mixed",
        "--profile=1 read-times",
        "--profile=1 read-all",
        "--profile=1 --burst=1 read-last",
        "--profile=1 kernels read-times",
        "--profile=1 --threads=3 read-times",
        "--profile=1 --threads=3 --share=1 read-all",
    ],
)
def test_correct_program_gets_no_advice(tmp_path, workload):
    assert rules_of(judge_simulated(tmp_path, "", workload)) == []


@pytest.mark.parametrize(
    ("script", "count", "computed"),
    [
        ("constants", ROUNDS, "END - START = 1 ns"),
        ("swap only=5", 1, f"END - START = {2**64 - 202_000} ns"),
        ("rate=1/1000", ROUNDS, "END - START = 202 ns"),
    ],
)
def test_program_is_told_the_wrong_number_that_it_computed(tmp_path, script, count, computed):
    report = judge_simulated(tmp_path, script, "--profile=1 read-times")

    _, advice = report["findings"]
    assert (advice["rule"], advice["count"]) == ("discredited-counter-read", count)
    assert computed in advice["witness"]["argument"]


@pytest.mark.parametrize("script", ["zero types=barrier", "zero counters=queued"])
def test_fault_in_counters_that_the_program_never_read_gives_no_advice(tmp_path, script):
    report = judge_simulated(tmp_path, script, "--profile=1 markers read-times")

    assert rules_of(report) == ["counter-placeholder"]


def test_no_advice_rests_on_durations_that_are_unknown(tmp_path):
    report = judge_simulated(tmp_path, "constants", "--profile=1 read-last")

    assert rules_of(report) == ["counter-placeholder", "discredited-counter-read"]
