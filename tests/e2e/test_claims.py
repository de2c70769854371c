"""The first lines claim only what is true, and leave out nothing that changes the answer."""

import pytest
from harness import DATA, PROGRAMS, check, driver, record
from verdicts import assert_clean, judge_simulated, rules_of

CLAIMS = DATA / "claims"
MS = 1_000_000


def test_a_first_launch_counts_in_the_percentage_and_the_largest_error():
    report = check(CLAIMS / "first-launch.csv")
    (row,) = report["durations"]
    assert row["total_ns"] * (1 + row["excess"]) >= 240 * MS
    assert "within 21%" in report["program_readings"]["message"]
    assert report["devices"][0]["trust"]["CL_COMMAND_NDRANGE_KERNEL"]["END"]["margin_ns"] >= 40 * MS


def test_kernels_that_share_their_waits_are_confirmed_only_together():
    report = check(CLAIMS / "shifted-boundary.csv")
    assert report["program_readings"]["state"] == "unconfirmed"
    for row in report["durations"]:
        assert (row["state"], row["group"]["state"]) == ("unconfirmed", "confirmed")
        assert row["at_most_ns"] >= 1000 * MS
        assert row["group"]["total_ns"] == pytest.approx(2000 * MS, rel=0.01)


def test_a_window_stands_in_for_a_wrong_duration():
    (row,) = check(CLAIMS / "one-too-long.csv")["durations"]
    assert (row["state"], row["total_from"]) == ("wrong", "host-bound")
    assert row["total_ns"] == pytest.approx(200 * MS, rel=0.01)
    assert row["driver_total_ns"] == pytest.approx(220 * MS, rel=0.01)


def test_polling_accuses_nobody():
    assert_clean(check(CLAIMS / "poll-early-exit.clwt"))


def slip(tmp_path, name):
    record(tmp_path / "traces", PROGRAMS / "slips", name, env=driver("sim", tmp_path))
    return check(tmp_path / "traces")


@pytest.mark.parametrize(
    ("name", "rule", "words"),
    [
        ("narrow-variable", "query-bad-argument", ["CL_INVALID_VALUE", "32 bits"]),
        ("wrong-constant", "query-bad-argument", ["CL_INVALID_VALUE", "constant"]),
        ("start-twice", "start-read-twice", ["START twice"]),
    ],
)
def test_a_slip_makes_the_programs_numbers_wrong(tmp_path, name, rule, words):
    report = slip(tmp_path, name)
    assert_clean(report)
    assert (report["program_readings"]["state"], rules_of(report)) == ("wrong", [rule])
    assert all(word in report["program_readings"]["message"] for word in words)


def test_timing_only_the_copy_after_a_kernel_gets_advice(tmp_path):
    assert rules_of(slip(tmp_path, "time-the-copy")) == ["last-event-only"]


def test_launches_that_never_finished_count_in_no_total(tmp_path):
    report = slip(tmp_path, "never-wait")
    (row,) = report["durations"]
    assert (row["count"], row["unfinished"]) == (8, 100)
    assert "100 commands had not been seen to finish" in report["program_readings"]["message"]


def test_refused_launches_are_in_the_answer(tmp_path):
    report = slip(tmp_path, "refused")
    assert [row["count"] for row in report["durations"]] == [8]
    assert "refused or failed 8 commands" in report["program_readings"]["message"]


def test_counters_that_the_driver_never_gave_have_no_sum(tmp_path):
    report = judge_simulated(tmp_path, "query-error", "kernel")

    assert [row["driver_total_ns"] for row in report["durations"]] == [None]
    assert "By the driver" not in report["program_readings"]["message"]
    assert "spin took at most" in report["program_readings"]["message"]


def test_one_slow_wait_among_tight_ones_disputes_no_kernel():
    report = check(CLAIMS / "h200-one-slow-wait.clwt")

    assert report["program_readings"]["state"] == "calibrated"
