"""What the end-to-end tests share: where things are built, the drivers, and running programs."""

import glob
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
BUILD = Path(os.environ.get("CLWITNESS_TEST_BUILD", ROOT / "build")).resolve()
CLWITNESS = Path(os.environ.get("CLWITNESS_TEST_TOOL", BUILD / "bin" / "clwitness")).resolve()
LAYER = BUILD / "lib" / "libclwitness.so"
PROGRAMS = BUILD / "tests" / "bin"
SIMULATOR = BUILD / "tests" / "lib" / "libclwitness_sim.so"


# The tests assume the distribution's ocl-icd, though a CUDA toolkit may put its own loader first.
LIBRARIES = subprocess.check_output(["/sbin/ldconfig", "-p"], text=True)
LOADERS = [Path(file) for file in re.findall(r"libOpenCL\.so\.1 \(.*64.*\) => (.*)", LIBRARIES)]
SYSTEM_LOADER = next(file for file in LOADERS if b"OPENCL_LAYERS" in file.read_bytes())

# A background job inherits an ignored SIGINT, and would pass that on to the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

CALIBRATE = {"CLWITNESS_NO_CALIBRATE": "0"}

HEAVY = os.environ.get("CLWITNESS_TEST_HEAVY") == "1"
heavy = pytest.mark.skipif(not HEAVY, reason="CLWITNESS_TEST_HEAVY is not 1")


exhaustive = pytest.mark.skipif(
    os.environ.get("CLWITNESS_TEST_EXHAUSTIVE") != "1", reason="CLWITNESS_TEST_EXHAUSTIVE is not 1"
)


def optional_path(variable):
    """The path in an environment variable; skips the test when it is not set."""
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


def vendor_directory(directory, *libraries):
    """Makes a vendor directory that lists `libraries`; returns it as every loader accepts it."""
    directory.mkdir(parents=True, exist_ok=True)
    for index, library in enumerate(libraries):
        (directory / f"driver{index}.icd").write_text(f"{library}\n")
    return f"{directory}/"


def driver_library(name):
    """What the `.icd` file of the named driver holds."""
    if name == "sim":
        return str(SIMULATOR)
    if name == "oclgrind":
        library = "oclgrind/liboclgrind-rt-icd.so"
        return (glob.glob(f"/usr/lib/{library}") + glob.glob(f"/usr/lib/*/{library}"))[0]
    if name in ("pocl7", "intel"):
        vendors = optional_path(f"CLWITNESS_TEST_{name.upper()}") / "etc/OpenCL/vendors"
        return next(vendors.glob(f"{name.rstrip('7')}*.icd")).read_text().strip()
    return Path(f"/etc/OpenCL/vendors/{name}.icd").read_text().strip()


def driver(name, tmp_path, script=""):
    """The environment that selects one driver: pocl, rusticl, oclgrind, pocl7, intel or sim.

    `script` configures the simulated driver.
    """
    env = {"OCL_ICD_VENDORS": vendor_directory(tmp_path / f"{name}-icd", driver_library(name))}
    if name == "sim":
        env["CLWITNESS_SIM"] = script
    if name == "rusticl":
        env["RUSTICL_ENABLE"] = "llvmpipe"
    if name in ("pocl7", "intel"):
        env["LD_LIBRARY_PATH"] = str(optional_path(f"CLWITNESS_TEST_{name.upper()}") / "lib")
    return env


def environment(env=None):
    """This process's environment, less what would attach or select a driver, plus `env`.

    Every command is timed, unless `env` gives a budget. An empty one is the default.
    """
    attaching = ("CLWITNESS_", "OCL_ICD_", "OPENCL_")
    # pytest sets and drops a variable of its own while other threads are here.
    kept = {
        key: os.environ[key] for key in os.environ if not key.startswith((*attaching, "PYTEST_"))
    }
    # It takes a second, so the tests that want it ask with CALIBRATE.
    kept["CLWITNESS_NO_CALIBRATE"] = "1"
    if LOADERS[0] != SYSTEM_LOADER:
        kept["LD_LIBRARY_PATH"] = str(SYSTEM_LOADER.parent)
    kept["CLWITNESS_BUDGET"] = "unlimited"
    return kept | {key: str(value) for key, value in (env or {}).items()}


def run(*command, env=None, status=0, timeout=300, **options):
    """Runs a command and requires its exit status, unless `status` is None."""
    result = subprocess.run(
        [str(word) for word in command],
        env=environment(env),
        capture_output=True,
        text=True,
        errors="backslashreplace",
        timeout=timeout,
        check=False,
        **options,
    )
    if status is not None:
        assert result.returncode == status, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def clwitness(*arguments, **options):
    return run(CLWITNESS, *arguments, **options)


def record(directory, *command, env=None, **options):
    """Runs a command under the layer, without the launcher, tracing into `directory`."""
    attach = {"OPENCL_LAYERS": LAYER, "CLWITNESS_OUTPUT": directory}
    return run(*command, env=attach | (env or {}), **options)


def check(*arguments):
    """The JSON of `clwitness check`, whose exit status must agree with its verdict."""
    result = clwitness("check", "--format", "json", *arguments, status=None)
    assert result.returncode in (0, 1, 3), result.stderr
    report = json.loads(result.stdout)
    expected = {"clean": 0, "suspect": 0, "faulty": 1, "inconclusive": 3}[report["verdict"]]
    assert result.returncode == expected
    return report


def accusations(report):
    """The findings against the driver, as opposed to advice."""
    return [finding for finding in report["findings"] if finding["level"] != "advice"]
