"""Each fault of the simulated driver, recorded by the layer, gives its rule and no other.

Load only widens the host's windows, so a fault that hits one command is made far larger than any
delay in scheduling, and a faint one hits so many that some window is tight.
"""

import pytest
from harness import accusations, check, clwitness, heavy
from verdicts import ALL_COUNTERS, judge_simulated, judge_together, rules_of, the_accusation

KERNEL = "CL_COMMAND_NDRANGE_KERNEL"
WRITE = "CL_COMMAND_WRITE_BUFFER"
MARKER = "CL_COMMAND_MARKER"
BARRIER = "CL_COMMAND_BARRIER"
MIGRATION = "CL_COMMAND_MIGRATE_MEM_OBJECTS"

# Twelve rounds of the mixed workload hold this many commands of these types.
KERNELS, WRITES, MARKERS, BARRIERS = 192, 132, 24, 24

LONG_KERNELS = "--spin=5000000 --rounds=20 kernel"
SPACED_KERNELS = "--rounds=100 --pause-us=3000 kernel"
LONG_WRITES = "--bytes=4096 --burst=16 writes kernel"
PAUSES = "--pause-us=20000 --spin=3000000 --rounds=10 kernel kernel kernel kernel"


def fault(script, workload="mixed", **expected):
    """`expected` holds values that the finding must have in the JSON."""
    return pytest.param(script, workload, expected, id=script)


FAULTS = {
    "counter-unavailable": [
        fault("query-error"),
        fault("query-error types=marker", command_types=[MARKER], count=MARKERS),
        fault("query-error=-30 counters=submit", counters=["SUBMIT"]),
        fault("query-error types=kernel only=50", command_types=[KERNEL], count=1),
        fault("unwritten types=marker", command_types=[MARKER], count=MARKERS),
        fault("unwritten counters=end types=write every=40", counters=["END"], count=3),
        fault("refuse-profiling"),
    ],
    "counter-placeholder": [
        fault("constants resolution=0 no-timer", counters=ALL_COUNTERS),
        fault("zero no-timer"),
        fault("zero types=barrier,migrate", command_types=[BARRIER, MIGRATION], count=36),
        fault("zero types=marker,barrier counters=queued", counters=["QUEUED"], count=48),
        fault("zero counters=submit", counters=["SUBMIT"]),
        fault("zero counters=end,complete types=kernel every=60", command_types=[KERNEL], count=3),
        fault("zero only=1", count=1),
        fault("zero types=write only=100", command_types=[WRITE], count=1),
        fault("all-ones types=marker", command_types=[MARKER], count=MARKERS),
        fault("all-ones counters=end,complete only=200", count=1),
        fault("frozen no-timer"),
        fault("frozen types=barrier", command_types=[BARRIER]),
        fault("frozen counters=queued", counters=["QUEUED"]),
    ],
    "counter-order": [
        fault("swap types=kernel", command_types=[KERNEL], count=KERNELS),
        fault("swap types=kernel only=77", command_types=[KERNEL], count=1),
        fault("early=337us counters=start types=kernel", "kernel", count=12),
        fault("early=10s counters=start types=write every=40", command_types=[WRITE], count=3),
        fault("early=500ns counters=complete types=write", command_types=[WRITE], count=WRITES),
        fault("early=2us counters=submit only=1", count=1),
        fault("tick=52 early=1ms counters=end,complete types=write only=9", count=1),
    ],
    "counter-stale": [
        fault("recycled types=kernel every=4", "--rounds=40 kernel", count=10),
        fault("recycled=5 types=kernel only=30", "--rounds=40 kernel", count=1),
        fault("recycled=20 types=read from=2", command_types=["CL_COMMAND_READ_BUFFER"]),
        fault("changing", "--profile=1 read-times", count=12),
        fault(
            "changing=1 counters=end only=7", "--profile=1 read-times", counters=["END"], count=1
        ),
    ],
    "outside-host-window": [
        fault("late=80ms counters=end,complete types=write", command_types=[WRITE]),
        fault("late=3ms counters=end,complete types=write", command_types=[WRITE]),
        fault("late=9s counters=end,complete types=write only=50", command_types=[WRITE], count=1),
        fault("late=9s counters=end,complete only=1", count=1),
        fault("late=9s counters=end,complete types=kernel every=60", count=3),
        fault("late=9s counters=complete types=kernel only=9", counters=["COMPLETE"], count=1),
        fault("late=9s only=1", count=1),
        fault("late=9s types=write only=50", command_types=[WRITE], count=1),
        fault("early=9s counters=queued types=kernel only=50", counters=["QUEUED"], count=1),
        fault("stretch=1.5 types=kernel", LONG_KERNELS, command_types=[KERNEL]),
        fault("stretch=400 types=kernel", command_types=[KERNEL]),
        fault("stretch=50000 types=kernel only=100", command_types=[KERNEL], count=1),
        fault("queued-at-start types=kernel", "--spin=2000000 kernels", command_types=[KERNEL]),
    ],
    "dependency-order": [
        fault("ignore-waits types=marker", "--spin=3000000 markers", command_types=[MARKER]),
        fault("ignore-waits types=barrier", "--spin=3000000 unordered", command_types=[BARRIER]),
        fault("ignore-waits types=kernel", "--spin=3000000 wait-list", command_types=[KERNEL]),
        fault("ignore-waits types=kernel", "--spin=3000000 unordered", command_types=[KERNEL]),
        fault("ignore-waits types=kernel", "--pause-us=5000 kernel gate", command_types=[KERNEL]),
        fault("ignore-waits only=4 slow=2000 only=3", "wait-list", count=1),
    ],
    "clock-rate": [
        fault("rate=3/125 no-timer"),
        fault("rate=3/125 version=1.2", "kernel"),
        fault("rate=1/1000"),
        fault("rate=1/52 resolution=52"),
        fault("rate=1000"),
        fault("rate=2 epoch=0"),
        fault("rate=1/2"),
        fault("rate=1.05"),
        fault("rate=0.95"),
    ],
    "clock-step": [
        fault("jump=1s only=200"),
        fault("jump=-1s only=200"),
        fault("jump=3600s only=30"),
        fault("jump=20ms only=200"),
        fault("jump=1s every=150"),
        fault("wrap=32 epoch=-150ms", SPACED_KERNELS),
        fault("wrap=36 tick=250/3 epoch=-150ms", SPACED_KERNELS),
        fault("host-clock counters=queued,submit no-timer"),
        fault("host-clock counters=queued,submit no-timer epoch=1s"),
    ],
    "clock-stops-when-idle": [
        fault("idle-stop=5ms no-timer", PAUSES),
        fault("idle-stop=1ms", PAUSES),
        fault("idle-stop=15ms", PAUSES),
        fault("idle-stop=1ms", "--pause-us=10000 kernel gate"),
    ],
    "timer-timebase": [
        fault("timer-offset=100s"),
        fault("timer-offset=-5ms", "mixed timer"),
        fault("timer-rate=3/250", "mixed timer"),
    ],
    "wait-billed-as-work": [
        fault("bandwidth=0.01 start-at-submit types=write", LONG_WRITES, command_types=[WRITE]),
        fault("start-at-submit", "--spin=1000000 kernels", command_types=[KERNEL]),
        fault("start-at-submit", "--spin=3000000 --burst=4 kernels", command_types=[KERNEL]),
    ],
    "duration-collapsed": [
        fault("stretch=0 types=kernel", LONG_KERNELS, command_types=[KERNEL]),
        fault(
            "stretch=1/2000 types=kernel",
            "--spin=50000000 --rounds=8 kernel",
            command_types=[KERNEL],
        ),
    ],
}
SUSPECT_ONLY = ("wait-billed-as-work", "duration-collapsed")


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
