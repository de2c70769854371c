"""`run` tests the driver with known work, and uses the result both ways."""

import json
import shutil
import subprocess
import time

import pytest
from harness import (
    CALIBRATE,
    LAYER,
    PROGRAMS,
    accusations,
    check,
    clwitness,
    driver,
    environment,
    record,
)
from live_runs import accused_rules, scaled_pocl, side_by_side

# Kernels of 22 and 6 microseconds on the simulated driver, which no wait of the host can confirm.
SHORT = (PROGRAMS / "wait_shapes", "each", 40, 20_000)


def calibrated_run(directory, env, *command, **options):
    result = clwitness(
        "run", "-o", directory / "out", "--", *command, env=env | CALIBRATE, **options
    )
    return result, check(directory / "out")


def states(report):
    return {row["name"]: row["state"] for row in report["durations"] if row["name"]}


def run_simulated(directory, case):
    script, shape, turns = case
    env = driver("sim", directory, script)
    return calibrated_run(directory, env, PROGRAMS / "wait_shapes", shape, 16, turns)


simulated = side_by_side(run_simulated)


@pytest.mark.parametrize(
    "case",
    [
        ("", "late", 20_000),
        ("gpu-costs", "batch", 20_000),
        ("version=1.2 lazy", "out-of-order", 20_000),
    ],
    ids=str,
)
def test_honest_short_kernels_are_calibrated(simulated, case):
    result, report = simulated[case].result()
    assert not accusations(report)
    assert report["commands"]["enqueued"] == 16
    calibration = report["devices"][0]["calibration"]
    # On a machine that is too busy, it must say so.
    if "could not show" in calibration["message"]:
        assert set(states(report).values()) == {"unconfirmed"}
        return
    assert "CL_COMMAND_NDRANGE_KERNEL" in calibration["right"]
    heavy = next(row for row in report["durations"] if row["name"] == "heavy")
    # Load can lengthen every wait, but a host that comes late does not wait.
    if heavy["state"] == "unconfirmed" and case[1] != "late":
        assert heavy["net_total_ns"] is None
        return
    assert heavy["state"] == "calibrated"
    assert "The main kernel, heavy, took" in result.stderr
    if calibration["launch_cost_ns"]:
        assert abs(heavy["net_total_ns"] - 8 * 22_000) <= heavy["net_error_ns"] + 8 * 2000


@pytest.mark.parametrize(
    "case",
    [
        (f"stretch={scale}", shape, 20_000)
        for scale, shape in [(0, "each"), (0.1, "batch"), (0.5, "out-of-order"), (2, "each")]
    ],
    ids=str,
)
def test_a_driver_that_gets_known_work_wrong(simulated, case):
    _, report = simulated[case].result()
    assert len(accusations(report)) == 1
    assert states(report) == {"heavy": "wrong", "light": "wrong"}
    assert report["program_readings"]["state"] == "wrong"


@pytest.mark.parametrize("case", [("zero types=barrier", "each", 20_000)], ids=str)
def test_a_barrier_that_only_the_calibration_ran_fails_nobody(simulated, case):
    _, report = simulated[case].result()
    assert report["devices"][0]["calibration"]
    assert not accusations(report)


@pytest.mark.parametrize(
    "case", [("crash from=17", "each", 20_000), ("never-complete from=25", "each", 20_000)], ids=str
)
def test_a_crash_or_a_hang_only_loosens_the_answer(simulated, case):
    _, report = simulated[case].result()
    assert not accusations(report)
    assert set(states(report).values()) == {"unconfirmed"}


def test_a_handshake_proves_halved_durations(tmp_path):
    _, report = calibrated_run(tmp_path, scaled_pocl(tmp_path, 0.5), *SHORT)
    assert (report["verdict"], accused_rules(report)) == ("faulty", ["duration-too-short"])
    assert report["findings"][0]["factor"] in (None, pytest.approx(2, rel=0.1))


def test_a_kernel_whose_waits_disagree_is_not_vouched_for(tmp_path):
    shapes = ["each", "batch", "transfers", "callbacks", "polling"]
    env = driver("sim", tmp_path, "stretch=0.9 types=kernel")
    for shape in shapes:
        record(tmp_path / shape, PROGRAMS / "wait_shapes", shape, 4, 100_000_000, env=env)
    clwitness("calibrate", *(tmp_path / shape for shape in shapes), env=driver("sim", tmp_path))
    for shape in shapes:
        report = check(tmp_path / shape)
        if "did not get that far" in report["devices"][0]["calibration"]["message"]:
            pytest.skip("the machine is too busy to finish a calibration")
        assert states(report)["heavy"] == "unconfirmed", shape


def test_calibrate_adds_one_that_serves_only_its_trace(tmp_path):
    env = driver("sim", tmp_path)
    record(tmp_path / "out", *SHORT, env=env)
    assert check(tmp_path / "out")["devices"][0]["calibration"] is None
    other = clwitness(
        "calibrate", tmp_path / "out", env=driver("sim", tmp_path, "name=b"), status=2
    )
    assert "this environment has no Simulated device" in other.stderr

    attached = env | {"OPENCL_LAYERS": LAYER, "CLWITNESS_OUTPUT": tmp_path / "out"}
    clwitness("calibrate", tmp_path / "out", env=attached)
    trace, calibration = sorted((tmp_path / "out").iterdir(), reverse=True)
    shutil.copytree(tmp_path / "out", tmp_path / "moved")
    assert check(tmp_path / "moved")["devices"][0]["calibration"]

    record(tmp_path / "later", *SHORT, env=env)
    next((tmp_path / "later").iterdir()).replace(trace)
    assert check(trace)["devices"][0]["calibration"] is None
    calibration.write_bytes(b"\xff" * 9)
    assert "Its calibration is damaged." in check(trace)["devices"][0]["notes"]


def test_a_job_that_still_runs_is_left_alone(tmp_path):
    env = driver("sim", tmp_path)
    attached = env | {"OPENCL_LAYERS": LAYER, "CLWITNESS_OUTPUT": tmp_path / "out"}
    with subprocess.Popen(
        [PROGRAMS / "wait_shapes", "late", "2000"], env=environment(attached)
    ) as other:
        try:
            while not any(trace.stat().st_size for trace in tmp_path.glob("out/*.clwt")):
                time.sleep(0.01)
            result, _ = calibrated_run(tmp_path, env, *SHORT)
            assert (
                "still running"
                in clwitness("calibrate", tmp_path / "out", env=env, status=2).stderr
            )
        finally:
            other.kill()
    assert "Not calibrated: the process that writes" in result.stderr
    ranks = env | {"OMPI_COMM_WORLD_SIZE": 2}
    assert "other ranks" in calibrated_run(tmp_path, ranks, *SHORT)[0].stderr
    clwitness("run", "--no-calibrate", "-o", tmp_path / "out", *SHORT, env=env | CALIBRATE)
    assert not list(tmp_path.glob("out/*.calibration"))


def test_replay_never_calls_a_fault_gone_that_only_a_calibration_shows(tmp_path):
    result, report = run_simulated(tmp_path, ("stretch=0.5 types=kernel", "each", 20_000))
    assert accusations(report), result.stderr
    env = driver("sim", tmp_path, "stretch=0.5 types=kernel")
    replayed = clwitness("replay", "--format=json", tmp_path / "out", env=env, status=None)
    assert json.loads(replayed.stdout)["verdict"] != "clean"
