"""`clwitness probe` on the real drivers and on the simulated one."""

import signal
import subprocess
import time

import pytest
from harness import (
    CLWITNESS,
    accusations,
    check,
    clwitness,
    driver,
    driver_library,
    environment,
    optional_path,
    vendor_directory,
)
from live_runs import accused_rules, live, scaled_pocl, side_by_side
from verdicts import assert_clean, the_accusation

# One script for each fault mode of the simulated driver.
FAULTS = {
    "query-error types=marker": "counter-unavailable",
    "unwritten counters=submit": "counter-unavailable",
    "refuse-profiling": "counter-unavailable",
    "zero types=migrate": "counter-placeholder",
    "all-ones types=unmap": "counter-placeholder",
    "constants no-timer": "counter-placeholder",
    "frozen types=barrier": "counter-placeholder",
    "swap types=kernel": "counter-order",
    "early counters=start types=fill": "counter-order",
    "recycled=5 types=kernel every=9": "counter-stale",
    "changing": "counter-stale",
    "late=9s counters=end,complete types=write": "outside-host-window",
    "stretch=3 types=kernel": "outside-host-window",
    "queued-at-start types=kernel": "outside-host-window",
    "ignore-waits types=marker": "dependency-order",
    "ignore-waits types=barrier": "dependency-order",
    "ignore-waits types=kernel": "dependency-order",
    "rate=3/125": "clock-rate",
    "jump only=300": "clock-step",
    "wrap=32 epoch=-900ms": "clock-step",
    "host-clock counters=queued,submit no-timer": "clock-step",
    "idle-stop=20ms": "clock-stops-when-idle",
    "idle-stop=5ms": "clock-stops-when-idle",
    "timer-offset=100s": "timer-timebase",
    "timer-rate=3/250": "timer-timebase",
    "bandwidth=0.5 start-at-submit types=read,write": "wait-billed-as-work",
    "stretch=0 types=kernel": "duration-collapsed",
    "tick=20us resolution=1": "resolution-untrue",
    "float=100s": "resolution-untrue",
}
HONEST = ["", "epoch=0 tick=1ms", "version=1.2 lazy", "batch", "overlap", "first-launch=100ms"]


def probe_simulated(directory, script, *arguments):
    return live("probe", directory, driver("sim", directory, script), *arguments)


def probe_real(directory, name):
    return directory, live("probe", directory, driver(name, directory))


simulated = side_by_side(probe_simulated)
real = side_by_side(probe_real)


@pytest.mark.parametrize("case", FAULTS)
def test_finds_the_fault_and_no_other(simulated, case):
    assert {finding["rule"] for finding in simulated[case].result()["findings"]} == {FAULTS[case]}


@pytest.mark.parametrize("case", HONEST)
def test_clears_an_honest_simulated_driver(simulated, case):
    assert_clean(simulated[case].result())


@pytest.mark.parametrize("case", ["pocl", "pocl7", "oclgrind"])
def test_clears_an_honest_real_driver(real, case):
    directory, report = real[case].result()

    assert_clean(report)
    (run,) = report["runs"]
    assert {omitted["reason"] for omitted in run["omitted"]} <= {"the device does not support it"}
    assert report["commands"]["timed"] == run["commands"] > 500
    assert run["launch_latency"]["round_trip_ns"] > run["launch_latency"]["queued_to_start_ns"]
    assert check(directory / run["trace"])["commands"] == report["commands"]


@pytest.mark.parametrize("case", ["rusticl"])
def test_catches_the_constants(real, case):
    _, report = real[case].result()
    if not report["devices"][0]["driver"].startswith("22.3"):
        pytest.skip("the fault is known for Mesa 22.3")

    assert the_accusation(report, "counter-placeholder")["count"] == report["commands"]["timed"]
    assert report["runs"][0]["launch_latency"]["queued_to_start_ns"] is None


@pytest.mark.parametrize("case", ["intel"])
def test_catches_the_zeros_on_markers_and_barriers(real, case):
    _, report = real[case].result()

    finding = the_accusation(report, "counter-placeholder")
    assert sorted(finding["command_types"]) == ["CL_COMMAND_BARRIER", "CL_COMMAND_MARKER"]
    # SUBMIT is 0 only on an out-of-order queue.
    assert finding["counters"] == ["QUEUED", "SUBMIT"]


@pytest.mark.parametrize("case", ["pocl"])
def test_a_fault_in_scheduling_is_a_note(real, case):
    _, report = real[case].result()
    if not report["devices"][0]["driver"].startswith("3.1"):
        pytest.skip("the fault is known for PoCL 3.1")

    assert report["verdict"] == "clean"
    assert report["runs"][0]["scheduling_faults"] == ["barrier-passes-barrier"]
    assert any("fault in scheduling" in note for note in report["devices"][0]["notes"])


@pytest.mark.parametrize("case", ["intel"])
def test_measures_launch_cost_by_the_kernels_clock(real, case):
    (run,) = real[case].result()[1]["runs"]

    assert run["launch_cost"]["clock"] == "cl_khr_kernel_clock"
    assert 0 < run["launch_cost"]["cost_ns"] <= run["launch_cost"]["start_to_end_ns"]
    assert run["scheduling_faults"] == ["marker-passes-barrier", "cancelled-command-completes"]


@pytest.mark.parametrize(("case", "memory"), [("pocl", "CL_MEM_USE_HOST_PTR"), ("oclgrind", None)])
def test_says_whether_handshakes_worked(real, case, memory):
    (run,) = real[case].result()[1]["runs"]

    assert (run["handshakes"] or {}).get("memory") == memory


def test_proves_durations_that_are_a_twentieth_short(tmp_path):
    report = live("probe", tmp_path, scaled_pocl(tmp_path, 0.95))

    finding = the_accusation(report, "duration-too-short")
    assert (finding["level"], finding["affects_durations"]) == ("proven", True)
    trace = tmp_path / report["runs"][0]["trace"]
    assert accused_rules(check(trace)) == ["duration-too-short"]
    # The simulated driver's kernels compute nothing, so they cannot answer.
    replayed = live("replay", tmp_path, driver("sim", tmp_path), trace)
    assert replayed["recorded"]["findings"][0]["status"] == "not-tested"


def test_a_feature_that_crashes_the_driver_can_be_left_out(tmp_path):
    report = probe_simulated(tmp_path, "crash types=svm-free", "--without", "svm,user-events")

    assert_clean(report)
    reasons = {one["command_type"]: one["reason"] for one in report["runs"][0]["omitted"]}
    assert "--without" in reasons["CL_COMMAND_SVM_FREE"]


def test_reaches_every_driver_of_a_loader_without_layers(tmp_path):
    env = driver("oclgrind", tmp_path) | {
        "LD_LIBRARY_PATH": optional_path("CLWITNESS_TEST_CUDA_LOADER") / "targets/x86_64-linux/lib",
        "OCL_ICD_FILENAMES": f"{driver_library('sim')}:{driver_library('pocl')}",
    }
    report = live("probe", tmp_path, env)

    assert_clean(report)
    assert len(report["devices"]) == 3


def test_a_crash_is_a_result_and_spares_the_other_devices(tmp_path):
    report = probe_simulated(tmp_path, "name=a crash types=fill; name=b crash; name=c")

    assert [run["ending"] for run in report["runs"]] == ["crashed", "crashed", "finished"]
    assert "clEnqueueFillBuffer" in report["runs"][0]["trouble"]
    verdicts = [report["devices"][run["device"]]["verdict"] for run in report["runs"]]
    assert verdicts == ["inconclusive", "inconclusive", "clean"]
    assert report["verdict"] == "inconclusive"


def test_a_run_that_crashed_claims_no_calibration(tmp_path):
    env = driver("sim", tmp_path, "crash types=fill")
    text = clwitness("probe", env=env, status=3, cwd=tmp_path).stdout

    assert "clEnqueueFillBuffer" in text
    assert "calibration timed" not in " ".join(text.split())


def test_a_hang_is_a_result(tmp_path):
    report = probe_simulated(tmp_path, "never-complete", "--timeout", "3")

    assert report["runs"][0]["ending"] == "hung"
    assert "clFinish" in report["runs"][0]["trouble"]
    assert report["verdict"] == "inconclusive"


def test_a_longer_run_on_one_device_reaches_a_later_fault(tmp_path):
    script = "name=other zero; name=chosen jump only=900"
    env = driver("sim", tmp_path, script) | {"CLWITNESS_SAMPLE": 0}
    report = live("probe", tmp_path, env, "--device", "CHOS", "--duration", "3s")

    (run,) = report["runs"]
    assert run["elapsed_ns"] >= 3e9
    # An overloaded machine may not get that far.
    assert accused_rules(report) == (["clock-step"] if run["commands"] > 900 else [])
    assert all(finding["device"] == 0 for finding in accusations(report))


def test_text_shows_the_trust_table_and_keeps_earlier_traces(tmp_path):
    earlier = tmp_path / "kept" / "probe-gpu-1.clwt"
    earlier.parent.mkdir()
    earlier.write_text("earlier")
    env = driver("sim", tmp_path, "name=GPU")
    text = clwitness(
        "probe", "-o", earlier.parent, "--reproducer", tmp_path / "f.c", env=env
    ).stdout

    for part in [
        "QUEUED",
        "COPY_BUFFER",
        "Launch latency",
        "No handshake",
        "probe-gpu-2.clwt",
        "No reproducer",
    ]:
        assert part in text
    assert earlier.read_text() == "earlier"
    assert len(list(earlier.parent.iterdir())) == 2
    assert not list(tmp_path.glob("f.*"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--device", "nothing"], 'no device matches "nothing"; here: "Simulated device'),
        (["--platform", "nothing"], 'no device is on the platform "nothing"'),
        (["--without", "nothing"], "--without"),
        (["--duration", "nan"], "--duration"),
        (["--timeout", "0"], "--timeout"),
        (["-o", "/proc/none"], "cannot write traces"),
        (["--reproducer", "fault.md"], "must end in .c"),
        (["--reproducer", "missing/fault.c"], "cannot write missing/fault.c"),
        (["--reproducer", "fault.c", "--rule", "nothing"], "nothing"),
    ],
)
def test_bad_usage_gets_one_line(tmp_path, arguments, cause):
    result = clwitness("probe", *arguments, env=driver("sim", tmp_path), status=2, cwd=tmp_path)

    assert cause in result.stderr
    assert result.stderr.count("\n") == 1
    assert not (tmp_path / "clwitness-probe").exists()


def test_no_driver_is_an_error(tmp_path):
    env = {"OCL_ICD_VENDORS": vendor_directory(tmp_path / "none")}

    assert "no OpenCL device" in clwitness("probe", env=env, status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_probe_leaves_nothing_behind(tmp_path, interruption):
    output = tmp_path / "output"
    env = environment(driver("sim", tmp_path, "hang"))
    with subprocess.Popen([CLWITNESS, "probe", "-o", output], env=env) as probe:
        while probe.poll() is None and not list(output.glob("*/*.clwt")):
            time.sleep(0.01)
        probe.send_signal(interruption)
    assert probe.returncode == -interruption
    assert not output.exists()
