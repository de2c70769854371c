"""`bench` runs a capture as the program did, and times it with no counter."""

import json
import re

import pytest
from harness import DATA, clwitness, driver, run
from test_capture import CAPTURED

# Of format 1, from PoCL 3.1 and the scene `tiles` of captured.py.
KEPT = DATA / "captures" / "tiles.clwc"


def bench(*arguments, env):
    return json.loads(clwitness("bench", "--format", "json", *arguments, env=env).stdout)


def capture(directory, scene, env):
    arguments = ("run", "-o", directory / "t", "--capture", "top", "--", *CAPTURED, scene)
    return clwitness(*arguments, env=env).stdout


def reproduced(source, env):
    """What the reproducer prints. It must compile with no warning."""
    program = source.with_suffix("")
    run("cc", "-Wall", "-Wextra", "-Werror", source, "-lOpenCL", "-o", program)
    return run(program, env=env).stdout


def test_every_kind_of_argument_replays_with_the_same_output(tmp_path):
    env = driver("pocl", tmp_path)
    assert capture(tmp_path, "arguments", env) == run(*CAPTURED, "arguments", env=env).stdout
    (result,) = bench(tmp_path / "t", "--reproducer", tmp_path / "k.c", env=env)["results"]
    assert (result["global_size"], result["local_size"], result["output"]) == ([64], [8], "same")
    assert "The output is that of the captured run." in reproduced(tmp_path / "k.c", env)


@pytest.mark.parametrize(
    ("scene", "name"),
    [
        ("binary", "pocl"),
        ("images", "pocl"),
        *((scene, "intel") for scene in ("binary", "il", "il_by_extension", "images")),
    ],
)
def test_every_kind_of_program_and_image_replays_with_the_same_output(tmp_path, scene, name):
    env = driver(name, tmp_path)
    assert capture(tmp_path, scene, env) == run(*CAPTURED, scene, env=env).stdout
    report = bench(tmp_path / "t", "--reproducer", tmp_path / "k.c", env=env)
    assert [result["output"] for result in report["results"]] == ["same"]
    assert "The output is that of the captured run." in reproduced(tmp_path / "k.c", env)
    if scene != "images":
        elsewhere = clwitness("bench", tmp_path / "t", env=driver("oclgrind", tmp_path), status=3)
        reason = "its program is IL" if scene == "il" else "only a binary for another driver"
        assert reason in " ".join(elsewhere.stdout.split())


def test_captured_images_suit_a_driver_that_checks_their_pitch(tmp_path):
    env = driver("rusticl", tmp_path)
    capture(tmp_path, "images", env)
    # The output is not compared: in rusticl 22.3 no kernel sees a write to an image over a buffer.
    report = bench(tmp_path / "t", env=env)
    assert (len(report["results"]), report["failures"]) == (1, [])


def test_every_timed_launch_sees_the_captured_input(tmp_path):
    env = driver("pocl", tmp_path)
    capture(tmp_path, "consume", env)
    (result,) = bench(tmp_path / "t", "--reproducer", tmp_path / "k.c", env=env)["results"]
    # Three million dependent multiplications take that long on any processor. Without its input
    # the kernel does none.
    assert result["launch_ns"] + result["error_ns"] > 1e6
    assert result["driver_ns"] > 1e6
    quartile = re.search(r"and ([\d.]+)\.$", reproduced(tmp_path / "k.c", env))[1]
    assert float(quartile) > 1e3


def test_local_sizes_that_leave_work_undone_are_dropped(tmp_path):
    report = bench(KEPT, "--local", "auto", env=driver("sim", tmp_path))
    assert [result["output"] for result in report["results"]] == ["differs"], "it computes nothing"

    report = bench(KEPT, "--local", "auto", env=driver("pocl", tmp_path))
    kept = [result["local_size"] for result in report["results"] if result["output"] == "same"]
    dropped = {f["local_size"][0]: f["reason"] for f in report["failures"] if f["local_size"]}
    assert [size for size in kept if size] == [[8]]
    # In groups of 4 it writes past its buffer, which may also crash the driver.
    assert list(dropped) == [4, 16, 32]
    assert dropped[16] == dropped[32] == "changes the output"


def test_devices_are_ranked_by_the_hosts_clock_whatever_their_counters_say(tmp_path):
    script = "name=slow kernel-base=4ms stretch=0 types=kernel ; name=quick kernel-base=2ms rate=3"
    env = driver("sim", tmp_path, script)
    report = bench(KEPT, "--reproducer", tmp_path / "k.c", env=env)
    quick, slow = report["results"]
    assert (quick["device"], slow["device"]) == ("quick", "slow")
    assert (quick["driver_ns"], slow["driver_ns"]) == (pytest.approx(6e6, rel=1e-3), 0)
    for result, truth in ((quick, 2e6), (slow, 4e6)):
        assert abs(result["launch_ns"] - truth) < 0.05 * truth + result["error_ns"]
    assert "times as long on `slow` as on `quick`" in (tmp_path / "k.md").read_text()


def test_a_driver_that_hangs_or_crashes_costs_only_its_own_result(tmp_path):
    script = "name=stuck hang types=write ; name=broken crash types=write ; name=sound"
    report = bench(KEPT, "--timeout", "1s", env=driver("sim", tmp_path, script))
    reasons = {failure["device"]: failure["reason"] for failure in report["failures"]}
    assert "hung" in reasons["stuck"]
    assert "signal" in reasons["broken"]
    assert [result["device"] for result in report["results"]] == ["sound"]


def test_a_capture_runs_on_another_driver(tmp_path):
    (result,) = bench(KEPT, env=driver("rusticl", tmp_path))["results"]
    assert (result["output"], result["driver_ns"]) == ("same", 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([DATA / "nvidia-h100.clwt"], "not a capture"),
        ([DATA / "format-1"], "holds no *.clwc file"),
        ([KEPT, "--local", "0"], "--local takes"),
        ([KEPT, "--local", "8x"], "--local takes"),
        ([KEPT, "--reproducer", "k.txt"], "must end in .c"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    assert cause in clwitness("bench", *arguments, status=2).stderr
