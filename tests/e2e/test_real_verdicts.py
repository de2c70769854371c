"""The verdicts on real drivers: three honest ones, and three with faults."""

import contextlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import DATA, PROGRAMS, accusations, driver, exhaustive, heavy, record
from tables import round_trip
from verdicts import ALL_COUNTERS, assert_clean, judge, record_workload, the_accusation

HONEST = ["pocl", "pocl7", "oclgrind"]
# Less the one pattern that PoCL runs in the wrong order, which has its own test.
EVERYTHING = "--barrier-lists=0 mixed late-wait poll callback read-all random"


def judge_real(directory, name, workload, **options):
    # Oclgrind interprets its kernels.
    spin = 30 if name == "oclgrind" else 20000
    env = driver(name, directory)
    return judge(record_workload(directory, env, f"--spin={spin} {workload}", **options))


@contextlib.contextmanager
def overloaded_cores():
    # The spinners also end if this process is killed.
    spin = [sys.executable, "-c", f"import os\nwhile os.getppid() == {os.getpid()}: pass"]
    spinners = [subprocess.Popen(spin) for _ in range(3 * len(os.sched_getaffinity(0)))]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


@pytest.mark.parametrize("name", HONEST)
def test_honest_driver_is_clean(tmp_path, name):
    report = judge_real(tmp_path, name, f"--profile=1 {EVERYTHING}")

    assert_clean(report)
    assert report["commands"]["timed"] == report["commands"]["enqueued"]


@pytest.mark.parametrize("name", HONEST)
def test_honest_driver_is_clean_after_export_and_import(tmp_path, name):
    traces = record_workload(tmp_path, driver(name, tmp_path), "--spin=30 mixed")

    assert_clean(judge(round_trip(tmp_path, traces)))


@pytest.mark.parametrize("name", ["pocl", "pocl7"])
def test_honest_driver_is_clean_with_threads_on_shared_queues(tmp_path, name):
    assert_clean(judge_real(tmp_path, name, f"--threads=3 --share=1 {EVERYTHING}"))


@pytest.mark.parametrize("name", HONEST)
def test_failed_commands_accuse_nobody(tmp_path, name):
    assert_clean(judge_real(tmp_path, name, "kernel cancel transfers"))


def test_a_slow_callback_inside_the_wait_accuses_nobody(tmp_path):
    record(
        tmp_path / "traces", PROGRAMS / "slow_waits", "callback", env=driver("oclgrind", tmp_path)
    )

    assert_clean(judge(tmp_path / "traces"))


@pytest.mark.parametrize("bend", ["step,100,-3600000", "slew,0,83333,9000", "suspend,100,60000"])
def test_driver_on_the_time_of_day_is_clean_when_that_misbehaves(tmp_path, bend):
    assert_clean(judge_real(tmp_path, "oclgrind", f"--bend={bend} --pause-us=15000 mixed"))


@pytest.mark.parametrize("name", HONEST)
@pytest.mark.parametrize("rounds", [4, pytest.param(100, marks=heavy)])
def test_honest_driver_is_clean_on_an_overloaded_machine(tmp_path, name, rounds):
    with overloaded_cores():
        assert_clean(judge_real(tmp_path, name, f"--rounds={rounds} {EVERYTHING}"))


@exhaustive
def test_honest_drivers_are_clean_across_ten_minutes(tmp_path):
    names = [name for name in HONEST if name != "pocl7" or "CLWITNESS_TEST_POCL7" in os.environ]

    def judge_long_run(name):
        # Each round has three pauses.
        workload = f"--rounds=2000 --pause-us=100000 {EVERYTHING}"
        return judge_real(tmp_path / name, name, workload, timeout=1800)

    with ThreadPoolExecutor(len(names)) as pool:
        for report in pool.map(judge_long_run, names):
            assert_clean(report)


@pytest.mark.parametrize("name", ["pocl", "pocl7"])
def test_pocl_forgets_a_barrier_when_another_with_a_wait_list_follows(tmp_path, name):
    report = judge_real(tmp_path, name, "--pause-us=10000 kernel two-barriers")
    if not report["devices"][0]["driver"].startswith(("3.1", "7.1")):
        pytest.skip("the fault is known for PoCL 3.1 and 7.1")

    # END is that of the second barrier.
    assert the_accusation(report, "dependency-order")["counters"] == ["START", "END"]


def test_nvidia_h100():
    """The recording holds eight rounds of the mixed workload, with pauses of a second."""
    report = judge(DATA / "nvidia-h100.clwt")

    idle = ["CL_COMMAND_BARRIER", "CL_COMMAND_MIGRATE_MEM_OBJECTS"]
    gated = ["CL_COMMAND_NDRANGE_KERNEL", "CL_COMMAND_WRITE_BUFFER"]
    keys = ("command_types", "counters", "count")
    assert {one["rule"]: [one[key] for key in keys] for one in accusations(report)} == {
        # QUEUED and SUBMIT are 0; the rest are left over from an earlier command.
        "counter-placeholder": [idle, ALL_COUNTERS, 24],
        # QUEUED is stamped only when the user event is set.
        "outside-host-window": [gated, ["QUEUED"], 16],
    }


def test_rusticl_reports_constants(tmp_path):
    report = judge_real(tmp_path, "rusticl", "mixed")
    if not report["devices"][0]["driver"].startswith("22.3"):
        pytest.skip("the fault is known for Mesa 22.3")

    finding = the_accusation(report, "counter-placeholder")
    assert finding["counters"] == ALL_COUNTERS
    assert finding["count"] == report["commands"]["timed"] == report["commands"]["enqueued"]


@pytest.mark.parametrize(
    ("workload", "counters"),
    [
        ("kernels writes transfers markers wait-list gate", ["QUEUED"]),
        ("mixed", ["QUEUED", "SUBMIT"]),
    ],
)
def test_intel_cpu_runtime_has_no_queued_on_markers_and_barriers(tmp_path, workload, counters):
    """A barrier on an out-of-order queue lacks SUBMIT as well."""
    finding = the_accusation(judge_real(tmp_path, "intel", workload), "counter-placeholder")

    assert sorted(finding["command_types"]) == ["CL_COMMAND_BARRIER", "CL_COMMAND_MARKER"]
    assert finding["counters"] == counters
