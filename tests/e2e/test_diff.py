"""`diff`, `compare` and the ranking of variants: what changed, by how much, and how surely."""

import json
import random
import re
import shutil
import time

import pytest
from harness import CALIBRATE, DATA, PROGRAMS, check, clwitness, driver, record
from tables import COUNTERS, honest_rows, imported, known_rows, mapped, save

CASES = DATA / "compare"


def diff(*arguments):
    return json.loads(clwitness("diff", "--format", "json", *arguments).stdout)


def time_changes(*arguments):
    return {entry["name"]: entry["change"] for entry in diff(*arguments)["times"]}


def finding_changes(*arguments):
    findings = [f for f in diff(*arguments)["findings"] if (f["a"] or f["b"])["level"] != "advice"]
    return [(finding["rule"], finding["change"], finding["tested_in_both"]) for finding in findings]


def noisy(median, count, seed, spread=0.05):
    """Skewed durations, with now and then a far outlier."""
    dice = random.Random(seed)
    return [
        round(median * dice.lognormvariate(0, spread) * (9 if dice.random() < 0.03 else 1))
        for _ in range(count)
    ]


def kernel_rows(**kernels):
    rows = honest_rows([duration for durations in kernels.values() for duration in durations])
    for row, name in zip(rows, [name for name, durations in kernels.items() for _ in durations]):
        row["name"] = name
    return rows


def tables(directory, runs):
    """A directory with a table for each run's rows."""
    directory.mkdir()
    for index, rows in enumerate(runs):
        save(directory / f"{index:02}.csv", rows)
    return directory


def steady(directory, *times):
    return tables(directory, [honest_rows([round(time) + 3] * 6) for time in times])


def simulated(tmp_path, label, script, runs=1):
    steps = ["--rounds=8", "--spin=500000", "kernel", "markers", "writes"]
    env = driver("sim", tmp_path, script)
    for _ in range(runs):
        record(tmp_path / label, PROGRAMS / "workload", *steps, env=env)
    return tmp_path / label


def test_each_kernel_gets_its_own_answer(tmp_path):
    def run(side, index):
        b, seed = side == "b", f"{side}{index}"

        def even(median, count=10):
            return [round(median * random.Random(seed).gauss(1, 0.001))] * count

        return kernel_rows(
            slower=even(1.03e6 if b else 1e6),
            faster=even(0.5e6 if b else 1e6),
            same=even(1.003e6 if b else 1e6),
            erratic=noisy(1e6 * (1 + index * 3 % 5), 10, seed),
            some=even(1e5, 9) + even(2e6 if b else 1e5, 1),
            more=even(1e6, 12 if b else 10),
            **{"added" if b else "dropped": [10**6]},
        )

    a, b = (tables(tmp_path / side, [run(side, index) for index in range(5)]) for side in "ab")
    times = {entry["name"]: entry for entry in diff(a, b)["times"]}
    assert {name: entry["change"] for name, entry in times.items()} == {
        "slower": "slower",
        "faster": "faster",
        "same": "unchanged",
        "erratic": "undecided",
        "some": "slower",
        "more": "slower",
        "dropped": "only-in-a",
        "added": "only-in-b",
    }
    assert 1 < times["slower"]["ratio_low"] < 1.03 < times["slower"]["ratio_high"] < 1.06
    assert times["some"]["ratio"] == pytest.approx(2.9, rel=0.01)
    assert times["more"]["differences"] == ["count 10 -> 12"]
    assert times["erratic"]["detectable"] > 1
    assert time_changes("--threshold", 10, a, b)["slower"] == "unchanged"
    assert "kernel `erratic` is undecided" in clwitness("diff", a, b).stdout.lower()


def test_a_published_regression_of_a_few_percent():
    sides = [CASES / "small-regression" / side for side in ("before", "after")]
    assert list(time_changes(*sides).values()) == ["slower"] * 4
    assert "`carry` is" in clwitness("diff", "--fail-on", "slower", *sides, status=1).stderr
    clwitness("diff", "--fail-on", "slower", *reversed(sides))


def test_many_noisy_kernels_raise_no_alarm(tmp_path):
    def run(seed):
        return kernel_rows(**{f"k{n}": noisy(10**6, 3, f"{seed}{n}", 0.5) for n in range(60)})

    a, b = (tables(tmp_path / side, [run(f"{side}{n}") for n in range(4)]) for side in "ab")
    assert set(time_changes(a, b).values()) == {"undecided"}


@pytest.mark.parametrize(
    ("a", "b", "answer"),
    [
        ([1], [2], "undecided"),
        ([1], [4], "slower"),
        ([1, 1.001, 0.999, 1], [1.2], "slower"),
        ([1, 1.01, 3, 0.99], [2.13, 2.14, 2.12], "slower"),
        ([1.00, 1.02, 1.04, 1.06, 1.08], [1.10, 1.12, 1.14, 1.16, 1.18], "undecided"),
    ],
)
def test_the_run_is_the_unit_of_noise(tmp_path, a, b, answer):
    a, b = (
        steady(tmp_path / "a", *(1e6 * t for t in a)),
        steady(tmp_path / "b", *(1e6 * t for t in b)),
    )
    assert time_changes(a, b) == {"step": answer}


def test_a_tick_of_a_coarse_timer_is_noise(tmp_path):
    def coarse(label, duration):
        rows = [row | {"resolution": 10**6} for row in honest_rows([duration] * 20)]
        return tables(tmp_path / label, [mapped(rows, COUNTERS, lambda t: t - t % 10**6)] * 3)

    assert time_changes(coarse("a", 10**6), coarse("b", 2 * 10**6)) == {"step": "undecided"}


@pytest.mark.parametrize("runs", [1, 3])
def test_counters_that_changed_without_the_waits_are_no_change(tmp_path, runs):
    for side in ("honest", "halved"):
        (tmp_path / side).mkdir()
        for run in range(runs):
            shutil.copy(CASES / f"counters-{side}.csv", tmp_path / side / f"{run}.csv")
    for sides in (("honest", "halved"), ("halved", "honest")):
        result = diff("--fail-on", "slower", *(tmp_path / side for side in sides))
        (kernel,) = result["times"]
        assert (kernel["change"], kernel["doubted"]) == ("not-comparable", True)
        assert kernel["host_ratio"] == pytest.approx(1, abs=0.001)
        assert result["totals"]["busy"]["ratio"] == pytest.approx(1, abs=0.001)


def test_a_change_of_work_size_gets_a_verdict_and_is_named(tmp_path):
    def side(label, size, duration):
        rows = [row | {"global_size": size} for row in honest_rows([duration] * 5)]
        return tables(tmp_path / label, [rows] * 3)

    (kernel,) = diff(side("a", 1024, 1_000_003), side("b", 2048, 2_000_003))["times"]
    assert (kernel["change"], kernel["differences"]) == ("slower", ["global size 1024 -> 2048"])


def test_a_part_of_a_run_is_never_set_against_a_whole_one(tmp_path):
    def recorded(label, env):
        steps = ("--rounds=1500", "--pause-us=0", "--spin=1", "kernel")
        record(tmp_path / label, PROGRAMS / "workload", *steps, env=driver("sim", tmp_path) | env)
        return tmp_path / label

    ring, whole = recorded("ring", {"CLWITNESS_KEEP_LAST": "16K"}), recorded("whole", {})
    result = diff("--fail-on", "slower", ring, whole)
    assert {row["change"] for row in [*result["totals"].values(), *result["times"]]} == {
        "not-comparable"
    }
    (kernel,) = diff(ring, ring)["times"]
    assert (kernel["per_launch"], kernel["ratio"]) == (True, 1)


def test_the_processes_of_one_run_add_up(tmp_path):
    workload = f"{PROGRAMS / 'workload'} --rounds=2 kernel"
    for run in range(3):
        for mark in ("a", "b"):
            env = driver("sim", tmp_path) | {"CLWITNESS_RUN": f"{mark}{run}"}
            record(tmp_path / mark, "sh", "-c", f"{workload}; {workload}", env=env)
    result = diff(tmp_path / "a", tmp_path / "b")
    assert (result["a"]["files"], result["a"]["runs"]) == (6, 3)


def test_the_page_draws_the_intervals(tmp_path):
    sides = [CASES / "small-regression" / side for side in ("before", "after")]
    clwitness("diff", "-o", tmp_path / "page.html", *sides)
    page = (tmp_path / "page.html").read_text()
    assert page.lower().startswith("<!doctype html>")
    assert page.count('"interval":[') == 6


def ranking(trace):
    section = json.loads(clwitness("report", "--format=json", trace).stdout)["ranking"]
    ranks = {row["local_size"][0]: row["rank"] for row in section["variants"]}
    return [answer["topic"] for answer in section["answers"]], ranks


def test_a_tuners_level_variants_are_not_told_apart():
    topics, ranks = ranking(CASES / "kernel-tuner.clwt")
    assert (topics, list(ranks)) == (["ranking"], [256, 512, 1024, 128, 64, 32])
    assert [ranks[size] for size in (256, 512, 64, 32)] == [
        "fastest",
        "undecided",
        "slower",
        "slower",
    ]


def test_drift_voids_a_ranking_unless_the_variants_took_turns(tmp_path):
    topics, ranks = ranking(CASES / "tuner-during-clock-ramp.csv")
    assert (topics, set(ranks.values())) == (["ranking-void"], {"undecided"})
    rows = honest_rows([10**6 * (1 + n % 2) - 2001 * n for n in range(80)])
    rows = [row | {"global_size": 64, "local_size": 1 + n % 2} for n, row in enumerate(rows)]
    assert ranking(save(tmp_path / "t.csv", rows)) == (["ranking"], {1: "fastest", 2: "slower"})


def test_problems_of_different_sizes_are_not_ranked(tmp_path):
    rows = honest_rows([10**6 + 3] * 12)
    rows = [
        row | {"global_size": 8 << n % 3, "local_size": 8 << n % 3} for n, row in enumerate(rows)
    ]
    assert ranking(save(tmp_path / "t.csv", rows)) == ([], {})


def compare(tmp_path, a, b, *options, **more):
    return clwitness("compare", *options, a, b, env=driver("sim", tmp_path), **more)


def test_compare_stops_when_it_can_decide(tmp_path):
    command = f"{PROGRAMS / 'workload'} --rounds=3 --spin=1000000 kernel"
    options = ("--format=json", "--fail-on=slower", "-o", tmp_path / "kept")
    slower = f"CLWITNESS_SIM='name=new slow=1.04 types=kernel' {command}"
    result = json.loads(compare(tmp_path, command, slower, *options, status=1).stdout)
    (kernel,) = result["times"]
    assert (kernel["change"], kernel["ratio"]) == ("slower", pytest.approx(1.04, abs=0.001))
    assert result["devices"][0]["b"]["name"] == "new"
    for side in "ab":
        assert len(list((tmp_path / "kept" / side).glob("*.clwt"))) == result[side]["runs"] == 7


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("echo 'no luck' >&2; exit 3", "^no luck\n.*command B .* exited with status 3"),
        ("true", "command B .* recorded nothing"),
        ("A=1", "command B .* names no program"),
    ],
)
def test_compare_reports_a_command_that_fails(tmp_path, command, message):
    good = f"{PROGRAMS / 'workload'} --rounds=1 kernel"
    assert re.search(message, compare(tmp_path, good, command, status=2).stderr)


def test_compare_ends_what_outlasts_its_time(tmp_path):
    command = f"(sleep 1; touch {tmp_path}/survived) & wait"
    assert (
        "raise --max-time"
        in compare(tmp_path, command, command, "--max-time=50ms", status=2).stderr
    )
    time.sleep(1.2)
    assert not (tmp_path / "survived").exists()


def test_a_wrong_unit_is_corrected_before_comparing(tmp_path):
    rows = honest_rows(noisy(7 * 10**6, 20, 1), epoch=7)
    a = tables(tmp_path / "a", [mapped(rows, COUNTERS, lambda value: value * 3 // 125)] * 3)
    b = tables(tmp_path / "b", [rows] * 3)
    assert finding_changes(a, b) == [("clock-rate", "disappeared", True)]
    (step,) = diff(a, b)["times"]
    assert (step["change"], step["a"]["basis"]) == ("unchanged", "corrected")
    assert step["ratio"] == pytest.approx(1, rel=0.001)


def test_discredited_durations_are_not_compared(tmp_path):
    honest = simulated(tmp_path, "honest", "")
    faulty = simulated(tmp_path, "faulty", "late=80s types=write counters=end,complete")
    assert finding_changes(honest, faulty) == [("outside-host-window", "appeared", True)]
    assert finding_changes(faulty, honest) == [("outside-host-window", "disappeared", True)]
    assert finding_changes(faulty, faulty) == [("outside-host-window", "unchanged", True)]
    (write,) = [time for time in diff(honest, faulty)["times"] if time["host_change"]]
    assert (write["name"], write["change"]) == ("WRITE_BUFFER", "not-comparable")
    assert (write["ratio"], write["b"]["median_ns"]) == (None, None)
    text = clwitness("diff", honest, faulty).stdout
    assert "New: outside-host-window" in text
    assert "(host): outside-host-window" in text


def test_a_slower_driver_under_another_name(tmp_path):
    a = simulated(tmp_path, "a", "name=old zero types=barrier", 3)
    b = simulated(tmp_path, "b", "name=new slow=2 types=kernel zero types=barrier,marker", 3)
    result = diff(a, b)
    assert [(pair["a"]["name"], pair["b"]["name"]) for pair in result["devices"]] == [
        ("old", "new")
    ]
    assert finding_changes(a, b) == [("counter-placeholder", "changed", True)]
    kernel, write = result["times"]
    assert (kernel["change"], write["change"]) == ("slower", "unchanged")
    assert (kernel["a"]["median_ns"], kernel["b"]["median_ns"]) == (502_000, 1_004_000)
    assert "2.00 times slower" in clwitness("diff", a, b).stdout


def test_a_finding_that_was_not_put_to_the_test_is_not_called_fixed(tmp_path):
    rows = known_rows("markers-at-zero")
    a = imported(tmp_path, rows, name="a")
    b = imported(tmp_path, [row for row in rows if row["command"] != "MARKER"], name="b")
    assert finding_changes(a, b) == [("counter-placeholder", "disappeared", False)]
    assert "too little evidence" in clwitness("diff", a, b).stdout


def test_a_finding_whose_counter_was_not_logged_is_not_called_fixed(tmp_path):
    rows = known_rows("submit-always-zero")
    a = imported(tmp_path, rows, name="a")
    b = imported(tmp_path, [row | {"submit": ""} for row in rows], name="b")
    assert finding_changes(a, b) == [("counter-placeholder", "disappeared", False)]


def test_names_stay_text(tmp_path):
    name = '\x1b[2J"<b>\\'
    a = imported(tmp_path, honest_rows([10**6 + 3] * 9, name, device=name), name="a")
    b = imported(tmp_path, honest_rows([10**7 + 3] * 9, name, device=name), name="b")
    assert time_changes(a, b) == {name: "slower"}
    text = clwitness("diff", a, b).stdout
    assert "\x1b" not in text
    assert text.count('\\x1b[2J"<b>\\') == 3


def test_an_unreadable_side_is_an_error(tmp_path):
    a = steady(tmp_path / "a", 1000)
    assert "missing" in clwitness("diff", a, tmp_path / "missing", status=2).stderr


def test_failed_launches_are_no_gain(tmp_path):
    whole = simulated(tmp_path, "whole", "", 3)
    failing = simulated(tmp_path, "failing", "fail types=kernel every=2", 3)
    for sides in ((whole, failing), (failing, whole)):
        result = diff(*sides)
        assert {time["change"] for time in result["times"] if time["name"] == "spin"} == {
            "not-comparable"
        }
        assert result["summary"].startswith("The sides did not do the same work")


def test_runs_that_count_as_disturbed_are_named(tmp_path):
    quick, slow = honest_rows([10**6] * 20), honest_rows([10**7] * 20)
    a = tables(tmp_path / "a", [quick] * 12)
    b = tables(tmp_path / "b", [quick, quick, quick, slow] * 3)
    assert "In 3 of 12 runs of B" in " ".join(clwitness("diff", a, b).stdout.split())


def test_compare_calibrates_each_side_and_mixes_no_experiments(tmp_path):
    command = f"{PROGRAMS / 'workload'} --rounds=3 --spin=1000000 kernel"
    options = ("compare", "--max-time=3s", "-o", tmp_path / "kept", command, command)
    env = driver("sim", tmp_path) | CALIBRATE
    clwitness(*options, env=env)
    for side in "ab":
        assert check(tmp_path / "kept" / side)["devices"][0]["calibration"]
    assert "earlier runs" in clwitness(*options, env=env, status=2).stderr
