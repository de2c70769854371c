"""No oddity of an honest simulated driver, its system or its program leads to an accusation."""

import random
import signal

import pytest
from harness import HEAVY, PROGRAMS, accusations, check, driver, record
from tables import round_trip
from verdicts import assert_clean, judge, judge_simulated, judge_together, record_workload

EVERYTHING = "--rounds=6 mixed two-barriers cancel late-wait poll callback svm random"

ODDITIES = [
    "",
    "epoch=0",
    "epoch=0 tick=1ms",
    "epoch=-20ms",
    "epoch=-20ms tick=1ms",
    "epoch=9223372036834775808",
    "epoch=0; epoch=-20ms; follow=realtime; tick=52 drift=-300",
    "drift=900",
    "drift=-900",
    "wander=500",
    "follow=raw",
    "follow=monotonic",
    "follow=realtime tick=1us submit-at-start version=1.2",
    "tick=52",
    "tick=250/3",
    "tick=32 resolution=1000",
    "tick=1us",
    "tick=1ms",
    "resolution=0",
    "version=1.2",
    "version=2.0",
    "no-timer",
    "latency=0 kernel-base=0 submit-at-start",
    "start-at-submit types=marker,barrier",
    "overlap",
    "overlap=30us types=write",
    "instant types=map,unmap,read,write,migrate",
    "late-complete",
    "late-complete=1ms types=kernel",
    "late-status types=kernel",
    "latency=500us",
    "first-launch=100ms",
    "block=50ms types=kernel only=1",
    "block=300us",
    "synchronous",
    "lazy",
    "batch",
    "late-callbacks",
    "capacity=2",
    "always-profile",
    "fail types=kernel every=7 from=1",
    "refuse-events types=fill,copy",
]

# Each happens about a third of the way into a run of at least 0.9 s, or throughout.
BENDS = [
    "step,300,3600000",
    "step,300,-3600000",
    "step,300,-2",
    "slew,0,500,5000",
    "slew,0,83333,5000",
    "slew,300,-83333,300",
    "suspend,300,28800000",
]


EVERY_SYSTEM_CLOCK = (
    "follow=realtime; follow=realtime tick=1us version=1.2; follow=monotonic; follow=boottime;"
    "follow=boottime epoch=77s; follow=boottime reset-on-resume; drift=20"
)


@pytest.fixture(scope="module")
def reports(request, tmp_path_factory):
    return judge_together(request, tmp_path_factory)


@pytest.mark.parametrize("script", ODDITIES)
@pytest.mark.parametrize("workload", [EVERYTHING], ids=["everything"])
def test_oddity_is_clean(reports, script, workload):
    assert_clean(reports[script, workload].result())


@pytest.mark.parametrize(
    ("script", "workload"),
    [
        ("", "command-buffers"),
        ("batch counters=queued,submit,start,end,complete", "kernels writes"),
        ("", "--spin=0 --pause-us=5000 --rounds=30 late-wait"),
        ("", "--spin=0 --pause-us=5000 --rounds=30 gate"),
        ("late-callbacks=10ms", "--spin=0 --rounds=30 callback"),
        ("rosy-callbacks fail types=kernel every=3", "--rounds=30 callback"),
        ("block=3ms", "--spin=0 --rounds=30 kernel"),
        ("latency=3ms", "--spin=0 --rounds=30 kernel"),
        ("delay=3ms", "--spin=0 --rounds=30 kernel"),
        ("tick=1ms", "--spin=100000 --rounds=100 --pause-us=0 kernel"),
        # The host's time is 125/3 times the device's, as it would be with a 24 MHz clock.
        ("latency=4066us", "--spin=98000 --rounds=30 --pause-us=0 kernel"),
        ("submit-at-start", "--spin=1000000 kernels"),
        ("overlap=5us", "--spin=20000 --burst=200 kernels"),
        ("", "--pause-us=400000 --rounds=2 kernel gate"),
    ],
)
def test_near_miss_is_clean(reports, script, workload):
    assert_clean(reports[script, workload].result())


@pytest.mark.parametrize(
    "answer",
    [""]
    + [
        f"rosy-queries {leftover} types=kernel every=3"
        for leftover in ("zero", "all-ones", "recycled", "late counters=end,complete")
    ],
)
def test_a_command_that_fails_inside_a_batch_is_not_judged(tmp_path, answer):
    script = f"fail types=kernel every=3 {answer}"
    report = judge_simulated(tmp_path, script, "--rounds=6 --burst=10 writes kernels")

    assert_clean(report)
    assert report["commands"]["failed"] == 20


def test_a_cancelled_command_that_is_called_complete_is_not_judged(tmp_path):
    script = "rosy-status rosy-queries zero counters=start types=kernel"
    report = judge_simulated(tmp_path, script, "writes cancel")

    assert_clean(report)
    assert report["commands"]["failed"] >= 12
    assert accusations(judge(round_trip(tmp_path, tmp_path / "traces"))) == []


@pytest.mark.parametrize("cause", ["nothing", "release", "callback"])
@pytest.mark.parametrize(("mode", "rules"), [("", []), ("instant", ["duration-collapsed"])])
def test_no_time_is_suspect_and_a_long_wait_is_not(tmp_path, cause, mode, rules):
    env = driver("sim", tmp_path, f"{mode} late-status=30ms")
    record(tmp_path / "traces", PROGRAMS / "slow_waits", cause, env=env)

    assert [finding["rule"] for finding in accusations(judge(tmp_path / "traces"))] == rules


@pytest.mark.sanitize
@pytest.mark.parametrize("share", [0, 1])
def test_threads_are_clean(tmp_path, share):
    workload = f"--threads=3 --share={share} {EVERYTHING}"
    assert_clean(judge_simulated(tmp_path, "late-callbacks=1ms; lazy tick=52", workload))


@pytest.mark.parametrize("script", [EVERY_SYSTEM_CLOCK], ids=["every clock"])
@pytest.mark.parametrize(
    "workload",
    [
        f"--bend={bend} --spin=10000000 --rounds=18 --pause-us=10000 markers wait-list"
        for bend in BENDS
    ],
)
def test_misbehaving_system_clock_is_clean(reports, script, workload):
    assert_clean(reports[script, workload].result())


@pytest.mark.parametrize("script", ["follow=monotonic"])
@pytest.mark.parametrize(
    "workload",
    [
        "--bend=slew,300,83333,1.2 --spin=0 --rounds=300 kernel kernel kernel",
        "--bend=slew,0,83333,5 --spin=3000000 --pause-us=1000000 --rounds=1 kernel kernel",
    ],
)
def test_slew_that_is_small_on_average_accuses_nobody(reports, script, workload):
    assert accusations(reports[script, workload].result()) == []


@pytest.mark.parametrize("bend", ["step,30,-5000", "slew,0,83333,9000", "suspend,30,5000"])
def test_system_clock_that_misbehaves_just_before_a_kill_accuses_nobody(tmp_path, bend):
    workload = f"--bend={bend} --pause-us=20000 kernel gate kernel gate kernel gate kernels die"
    env = driver("sim", tmp_path, "follow=realtime")
    report = judge(record_workload(tmp_path, env, workload, status=-signal.SIGKILL))

    assert accusations(report) == []
    assert report["commands"]["timed"] == 17


@pytest.mark.parametrize("sample", [2, 7, 32])
def test_sampled_trace_is_clean(tmp_path, sample):
    script = "; overlap late-status=100us; batch; start-at-submit types=marker,barrier"
    report = judge_simulated(tmp_path, script, EVERYTHING, env={"CLWITNESS_SAMPLE": sample})

    assert_clean(report)
    assert report["commands"]["untimed"] > 0


def test_trace_without_counters_is_inconclusive(tmp_path):
    report = judge_simulated(tmp_path, "", "kernel writes", env={"CLWITNESS_SAMPLE": 0})

    assert report["verdict"] == "inconclusive"
    assert report["commands"]["timed"] == 0


def test_equal_kernels_behind_other_commands_are_not_collapsed(tmp_path):
    table = tmp_path / "table.csv"
    with table.open("w") as file:
        file.write("command,host_enter,host_return,host_done,queued,submit,start,end\n")
        for turn in range(1, 41):
            base = turn * 1_000_003
            write = 50_000 + turn * 1001
            for command, offsets in (
                ("WRITE_BUFFER", (0, 900, 500_000, 100, 200, 5000, write)),
                ("NDRANGE_KERNEL", (1000, 1900, 500_000, 1100, 1200, write, write + 2000)),
            ):
                print(command, *(base + offset for offset in offsets), sep=",", file=file)
    assert not accusations(check(table))


def random_honest_script(choose):
    """One of each group of words, or none."""
    groups = [
        ["epoch=0", "epoch=-30ms", "follow=realtime", "follow=monotonic", "follow=raw"],
        ["drift=400", "drift=-400", "wander=300"],
        ["tick=52", "tick=250/3", "tick=1us", "tick=100us", "tick=1ms", "tick=32 resolution=1000"],
        ["version=1.2", "version=2.0", "no-timer"],
        ["latency=0", "latency=300us", "first-launch=20ms", "capacity=3"],
        ["lazy", "batch", "synchronous every=3", "block=200us every=5"],
        ["submit-at-start", "start-at-submit types=marker,barrier"],
        ["overlap", "overlap=30us types=write", "instant types=write", "slow=30 every=17"],
        ["late-complete", "late-status=300us every=2", "late-callbacks=1ms", "delay every=9"],
    ]
    words = [choose.choice(group) for group in groups if choose.random() < 0.5]
    # Markers with STARTs of their own and their batch's END do lie too close together.
    if "batch" in words:
        words = [word for word in words if not word.startswith("start-at-submit")]
    return " ".join(words)


@pytest.mark.parametrize("seed", range(300 if HEAVY else 6))
def test_random_mixture_of_oddities_is_clean(tmp_path, seed):
    choose = random.Random(seed)
    script = ";".join(random_honest_script(choose) for _ in range(2))
    workload = (
        f"--seed={seed} --threads={choose.choice([1, 1, 3])} --share={choose.randrange(2)} "
        f"--spin={choose.choice([0, 20000, 200000])} --profile={choose.randrange(2)} {EVERYTHING}"
    )
    env = {"CLWITNESS_SAMPLE": choose.choice([1, 1, 3])}
    assert_clean(judge_simulated(tmp_path, script, workload, env=env))
