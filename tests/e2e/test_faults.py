"""Each fault of the simulated driver, recorded by the layer, gives its rule and no other."""

import pytest
from faults import BARRIERS, FAULTS, LONG_KERNELS, SPACED_KERNELS, SUSPECT_ONLY
from harness import accusations, check, clwitness, heavy
from verdicts import judge_simulated, judge_together, rules_of, the_accusation


@pytest.fixture(scope="module")
def reports(request, tmp_path_factory):
    return judge_together(request, tmp_path_factory)


@pytest.mark.parametrize(
    ("rule", "script", "workload", "expected"),
    [
        pytest.param(rule, *case.values, id=f"{rule}: {case.id}")
        for rule, cases in FAULTS.items()
        for case in cases
    ],
)
def test_fault_gives_its_rule_and_no_other(reports, rule, script, workload, expected):
    report = reports[script, workload].result()

    finding = the_accusation(report, rule)
    assert finding["level"] == ("suspect" if rule in SUSPECT_ONLY else "proven")
    assert report["verdict"] == ("suspect" if rule in SUSPECT_ONLY else "faulty")
    finding["command_types"].sort()
    assert {key: finding[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("rate=3/125", "125/3"),
        ("rate=1/1000", "1000"),
        ("rate=1/52 resolution=52", "resolution"),
        ("wrap=32 epoch=-150ms", "2^32"),
        ("wrap=36 tick=250/3 epoch=-150ms", "2^36"),
    ],
)
@pytest.mark.parametrize("workload", [SPACED_KERNELS], ids=["spaced"])
def test_known_factor_or_width_is_named(reports, script, workload, named):
    (finding,) = accusations(reports[script, workload].result())

    assert named in finding["message"]


@pytest.mark.parametrize(
    "script", ["tick=20us resolution=1", "tick=1ms resolution=1000", "float=100s", "float=3000s"]
)
def test_untrue_resolution_is_only_advice(tmp_path, script):
    report = judge_simulated(tmp_path, script)

    assert rules_of(report) == ["resolution-untrue"]
    assert report["verdict"] == "clean"


def test_two_faults_give_two_findings(tmp_path):
    script = "zero types=barrier late=9s counters=end,complete types=write only=50"
    report = judge_simulated(tmp_path, script)

    found = {finding["rule"]: finding["count"] for finding in accusations(report)}
    assert found == {"counter-placeholder": BARRIERS, "outside-host-window": 1}


def test_fault_of_one_device_leaves_the_others_clean(tmp_path):
    report = judge_simulated(tmp_path, "name=a epoch=0; name=b rate=3/125; name=c follow=realtime")

    verdicts = {device["name"]: device["verdict"] for device in report["devices"]}
    assert verdicts == {"a": "clean", "b": "faulty", "c": "clean"}
    assert report["devices"][the_accusation(report, "clock-rate")["device"]]["name"] == "b"


@heavy
def test_one_bad_command_is_found_among_a_million(tmp_path):
    script = "late=1s counters=end,complete only=777777"
    workload = "--spin=0 --burst=100 --rounds=10000 --pause-us=0 kernels"
    finding = the_accusation(judge_simulated(tmp_path, script, workload), "outside-host-window")

    assert finding["count"] == 1
    assert finding["witness"]["stamps"][-1]["command"] == 777776


@pytest.mark.sanitize
def test_one_bad_command_is_found_among_threads(tmp_path):
    script = "late=9s counters=end,complete types=write only=300"
    report = judge_simulated(tmp_path, script, "--threads=4 --share=1 mixed callback poll")

    assert the_accusation(report, "outside-host-window")["count"] == 1


# Nothing is compared across a suspend, so the fault comes some snapshots after it.
@pytest.mark.parametrize(
    ("script", "workload"),
    [
        (
            "follow=realtime late=1000s counters=end,complete types=write only=130",
            f"--bend={bend} --pause-us=30000 mixed",
        )
        for bend in ("step,30,-5000", "step,30,5000", "slew,0,83333,5000", "suspend,30,60000")
    ],
)
def test_fault_is_found_although_the_system_clock_misbehaves(reports, script, workload):
    report = reports[script, workload].result()

    assert the_accusation(report, "outside-host-window")["count"] == 1


@pytest.mark.parametrize(
    ("script", "rule"),
    [
        ("zero types=barrier", "counter-placeholder"),
        ("rate=3/125", "clock-rate"),
        ("late=9s counters=end,complete types=write", "outside-host-window"),
        ("jump=1s only=600", "clock-step"),
    ],
)
def test_sampled_trace_gives_the_same_rule(tmp_path, script, rule):
    report = judge_simulated(tmp_path, script, "--rounds=40 mixed", env={"CLWITNESS_SAMPLE": 8})

    the_accusation(report, rule)
    assert report["commands"]["untimed"] > report["commands"]["timed"]


def test_ignored_rule_leaves_the_verdict_to_the_others(tmp_path):
    judge_simulated(tmp_path, "zero types=barrier swap types=kernel only=3")
    traces = tmp_path / "traces"

    assert check("--ignore", "counter-order", traces)["verdict"] == "faulty"
    both = check("--ignore", "counter-order", "--ignore", "counter-placeholder", traces)
    assert both["verdict"] == "clean"


def test_suspect_fault_fails_only_on_request(tmp_path):
    judge_simulated(tmp_path, "stretch=0 types=kernel", LONG_KERNELS)

    clwitness("check", tmp_path / "traces", status=0)
    clwitness("check", "--fail-on", "suspect", tmp_path / "traces", status=1)
