"""`diff`: findings that came or went, and times that changed by more than the noise."""

import json
import random

import pytest
from harness import PROGRAMS, clwitness, driver, record
from tables import COUNTERS, honest_rows, imported, known_rows, mapped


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


def run_of(directory, label, **kernels):
    """A trace in which each named kernel takes the given durations."""
    rows = honest_rows([duration for durations in kernels.values() for duration in durations])
    for row, name in zip(rows, [name for name, durations in kernels.items() for _ in durations]):
        row["name"] = name
    directory.mkdir(exist_ok=True)
    return imported(directory, rows, name=label)


def simulated(tmp_path, label, script):
    steps = ["--rounds=8", "--spin=500000", "kernel", "markers", "writes"]
    record(tmp_path / label, PROGRAMS / "workload", *steps, env=driver("sim", tmp_path, script))
    return tmp_path / label


def test_each_kernel_gets_its_own_answer(tmp_path):
    a = run_of(
        tmp_path,
        "a",
        slower=noisy(10**6, 40, 1),
        faster=noisy(10**6, 2000, 2),
        same=noisy(10**6, 40, 3),
        slightly=noisy(10**6, 2000, 4, spread=0.001),
        erratic=noisy(10**6, 2000, 5, spread=0.8),
        tiny=[301] * 40,
        once=[10**6],
        dropped=[10**6],
    )
    b = run_of(
        tmp_path,
        "b",
        slower=noisy(1.3 * 10**6, 30, 6),
        faster=noisy(0.5 * 10**6, 1000, 7),
        same=noisy(10**6, 40, 8),
        slightly=noisy(1.05 * 10**6, 2000, 9, spread=0.001),
        erratic=noisy(1.3 * 10**6, 2000, 10, spread=0.8),
        tiny=[901] * 40,
        once=[10**7],
        added=[10**6],
    )
    assert time_changes(a, b) == {
        "slower": "slower",
        "faster": "faster",
        "same": "unchanged",
        "slightly": "unchanged",
        "erratic": "unchanged",
        "tiny": "unchanged",
        "once": "too-few",
        "dropped": "only-in-a",
        "added": "only-in-b",
    }
    assert time_changes("--threshold", 2, a, b)["slightly"] == "slower"
    assert diff(a, b)["times"][0]["ratio"] == pytest.approx(1.3, rel=0.05)


@pytest.mark.parametrize("launches", [3, 6, 10, 30])
def test_many_noisy_kernels_raise_no_alarm(tmp_path, launches):
    def same_program(label):
        kernels = {f"k{n}": noisy(10**6, launches, f"{label}{n}", spread=0.5) for n in range(100)}
        return run_of(tmp_path, label, **kernels)

    assert set(time_changes(same_program("a"), same_program("b")).values()) <= {
        "unchanged",
        "too-few",
    }


@pytest.mark.parametrize(("launches", "answer"), [(4, "too-few"), (5, "slower")])
def test_five_launches_a_side_are_the_least_evidence(tmp_path, launches, answer):
    a = run_of(tmp_path, "a", step=[10**6 + 3] * launches)
    b = run_of(tmp_path, "b", step=[10**7 + 3] * launches)
    assert time_changes(a, b) == {"step": answer}


def test_repeated_runs_show_the_noise_between_runs(tmp_path):
    for side, medians in {"a": [10, 10, 10, 10, 16], "b": [15, 15, 15]}.items():
        for index, median in enumerate(medians):
            run_of(tmp_path / side, str(index), step=noisy(median * 10**5, 20, index, spread=0.01))
    assert time_changes(tmp_path / "a" / "0.clwt", tmp_path / "b") == {"step": "slower"}
    assert time_changes(tmp_path / "a", tmp_path / "b") == {"step": "unchanged"}


def test_a_tick_of_a_coarse_timer_is_noise(tmp_path):
    def coarse(label, duration):
        rows = [row | {"resolution": 10**6} for row in honest_rows([duration] * 20)]
        return imported(tmp_path, rows, name=label)

    assert time_changes(coarse("a", 10**6), coarse("b", 2 * 10**6)) == {"step": "unchanged"}


def test_a_wrong_unit_is_corrected_before_comparing(tmp_path):
    rows = honest_rows(noisy(7 * 10**6, 20, 1), epoch=7)
    a = imported(tmp_path, mapped(rows, COUNTERS, lambda value: value * 3 // 125), name="a")
    b = imported(tmp_path, rows, name="b")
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
    (write,) = [time for time in diff(honest, faulty)["times"] if time["change"] != "unchanged"]
    assert (write["name"], write["change"]) == ("WRITE_BUFFER", "not-comparable")
    assert (write["ratio"], write["b"]["median_ns"]) == (None, None)
    text = clwitness("diff", honest, faulty).stdout
    assert "New     outside-host-window" in text
    assert "(host): outside-host-window" in text


def test_a_slower_driver_under_another_name(tmp_path):
    a = simulated(tmp_path, "a", "name=old zero types=barrier")
    b = simulated(tmp_path, "b", "name=new slow=2 types=kernel zero types=barrier,marker")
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
    assert text.count('\\x1b[2J"<b>\\') == 2


def test_an_unreadable_side_is_an_error(tmp_path):
    a = run_of(tmp_path, "a", step=[1_003])
    assert "missing" in clwitness("diff", a, tmp_path / "missing", status=2).stderr
