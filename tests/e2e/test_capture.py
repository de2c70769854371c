"""--capture and --keep-source change nothing for the program, and name what they cannot save."""

import stat
import sys

import pytest
from attaching import attached, same_as_bare
from harness import PROGRAMS, ROOT, clwitness, driver, run
from repairs import SCENES
from test_serialize import OPTIONS

CAPTURED = (sys.executable, ROOT / "tests/programs/captured.py")
CAPTURE = {"CLWITNESS_CAPTURE": "top", "CLWITNESS_KEEP_SOURCE": 1}


def captures(directory):
    return sorted(file.name.split(".")[-3] for file in directory.glob("*.clwc"))


def run_captured(tmp_path, env, kernels, *command):
    """What `run --capture` says, on one line."""
    result = clwitness("run", "-o", tmp_path / "t", "--capture", kernels, "--", *command, env=env)
    return " ".join(result.stderr.split())


@pytest.mark.parametrize(
    ("name", "way"),
    [
        pytest.param("sim", "layer+shim", marks=pytest.mark.sanitize),
        ("pocl", "shim"),
        ("rusticl", "layer"),
        ("oclgrind", "layer"),
    ],
)
def test_random_calls_give_the_bare_answers(tmp_path, name, way):
    command = (PROGRAMS / "differential", 1, 10, 300, *OPTIONS[name])
    same_as_bare(way, driver(name, tmp_path) | CAPTURE, tmp_path, *command)
    assert captures(tmp_path / "traces")


# Only the first launches are captured, so each scene has a process of its own.
@pytest.mark.parametrize("scene", [*SCENES, "threads", "native-kernel", "shared-flag"])
def test_no_deadlock(tmp_path, scene):
    env = driver("pocl", tmp_path) | CAPTURE | {"CLWITNESS_CAPTURE_WAIT": 1}
    same_as_bare("layer", env, tmp_path, PROGRAMS / "standoffs", scene, timeout=60)


def test_callback_set_under_its_own_lock_does_not_deadlock(tmp_path):
    # Not compared with a bare run, which deadlocks whenever its kernel wins the race.
    env = attached("layer", driver("pocl", tmp_path) | CAPTURE, tmp_path)
    result = run(PROGRAMS / "standoffs", "late-callback", env=env, timeout=60)
    assert result.stdout == "late-callback 1\n"


def test_nothing_is_kept_unless_asked_for(tmp_path):
    clwitness("run", "-o", tmp_path / "t", "--", PROGRAMS / "workload", env=driver("sim", tmp_path))
    assert {file.suffix for file in (tmp_path / "t").iterdir()} == {".clwt"}


def test_what_is_not_captured_is_named(tmp_path):
    env = driver("pocl", tmp_path) | {"CLWITNESS_CAPTURE_LIMIT": 2000}
    said = run_captured(tmp_path, env, "follow,arguments,nope", *CAPTURED, "pointers", "arguments")
    assert "`follow` was not captured: its data holds pointers into SVM" in said
    assert "are left of CLWITNESS_CAPTURE_LIMIT" in said
    assert "No launch of a kernel named `nope`" in said
    assert "clwitness bench" not in said
    assert "pointers into SVM" in clwitness("bench", tmp_path / "t", env=env, status=3).stdout


def test_top_keeps_the_kernels_that_take_the_time(tmp_path):
    # The simulated driver gives `weighted` a millisecond, and the other two microseconds.
    run_captured(tmp_path, driver("sim", tmp_path), "top", *CAPTURED, "unequal")
    assert captures(tmp_path / "t") == ["weighted"]
    for file in (tmp_path / "t").glob("*.clwc"):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_kept_source_holds_its_headers_and_options_and_the_trace_none(tmp_path):
    arguments = ("run", "--keep-source", "-o", tmp_path / "t", "--", *CAPTURED, "arguments")
    clwitness(*arguments, env=driver("pocl", tmp_path))
    (linked,) = [f for f in (tmp_path / "t/sources").iterdir() if "Link options" in f.read_text()]
    for part in ("-DSHIFT=5", "int twice(int x);", "return 2 * x"):
        assert part in linked.read_text()
        assert all(part.encode() not in file.read_bytes() for file in tmp_path.glob("t/*.clwt"))
    assert stat.S_IMODE(linked.stat().st_mode) == 0o600
