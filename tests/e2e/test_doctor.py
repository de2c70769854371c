"""`clwitness doctor` names what is there, and the lines that it says to type work."""

import re
import shutil
import sys

import pytest
from attaching import loader, wheels
from harness import (
    CLWITNESS,
    LAYER,
    PROGRAMS,
    check,
    clwitness,
    driver,
    driver_library,
    optional_path,
    run,
    vendor_directory,
)


def doctor(*arguments, env=None):
    return clwitness("doctor", *arguments, env=env).stdout


def flowing(text):
    return " ".join(text.split())


def after_first_remedy(env):
    """What doctor says once the first line that it offers has been typed."""
    remedy = re.findall(r"\$ (.*)", doctor(env=env))[0]
    return run("sh", "-c", f"{remedy} && {CLWITNESS} doctor", env=env).stdout


def listing(tmp_path, *libraries):
    return {"OCL_ICD_VENDORS": vendor_directory(tmp_path / "vendors", *libraries)}


def test_the_program_needs_no_loader():
    assert "libOpenCL" not in run("ldd", CLWITNESS).stdout


def test_lists_the_loader_and_each_drivers_devices(tmp_path):
    env = listing(tmp_path, driver_library("sim"), driver_library("pocl"))
    text = flowing(doctor(env=env | {"CLWITNESS_SIM": "name=first ; name=second"}))
    assert re.search(r"name ocl-icd 2\.\d", text)
    assert "(OPENCL_LAYERS) yes" in text
    assert re.search(r"driver0.icd.* 2 devices first,.* second,.*driver1.icd.* Portable", text)


@pytest.mark.parametrize("name", ["system", "cuda", "khronos"])
def test_each_line_for_recording_records(name, tmp_path):
    env = driver("sim", tmp_path) | {"LD_LIBRARY_PATH": loader(name, tmp_path).parent}
    lines = doctor(PROGRAMS / "plain_loop", env=env).split("To record\n")[1].splitlines()
    assert len(lines) >= 2
    run("sh", "-c", f"PATH={CLWITNESS.parent}\n" + "\n".join(lines), env=env, cwd=tmp_path)
    assert check(tmp_path / "clwitness-traces")["commands"]["enqueued"] == 120 * len(lines)


@pytest.mark.parametrize("name", ["layerless", "cuda"])
def test_loader_without_layers(name, tmp_path):
    env = {"LD_LIBRARY_PATH": loader(name, tmp_path).parent, "OPENCL_LAYERS": LAYER}
    text = flowing(doctor(env=driver("sim", tmp_path) | env))
    assert "(OPENCL_LAYERS) no" in text
    assert "ignores OPENCL_LAYERS" in text
    assert "Simulated device" in text


def test_missing_library(tmp_path):
    env = listing(tmp_path, "lib\x1b[31mgone.so")
    text = doctor(env=env)
    assert "The library is missing" in text
    assert "\x1b" not in text
    assert "given no driver" in after_first_remedy(env)


def test_stray_white_space(tmp_path):
    assert "Simulated device" in after_first_remedy(listing(tmp_path, driver_library("sim") + "\r"))


def test_entries_that_are_no_driver(tmp_path):
    env = listing(tmp_path, "", "libm.so.6", "/dev/null", LAYER, driver_library("sim"))
    text = flowing(doctor(env=env | {"CLWITNESS_SIM": "no-such-word"}))
    causes = ["is empty", "offers no platform", "does not load", "clwitness itself", "signal 6"]
    assert re.search(".*".join(causes), text)


def test_rusticl_without_a_device(tmp_path):
    env = listing(tmp_path, driver_library("rusticl"))
    if "0 devices" not in doctor(env=env):
        pytest.skip("rusticl has a device here unasked")
    assert "rusticl, 1 device" in after_first_remedy(env)


def test_variable_that_hides_the_systems_drivers(tmp_path):
    assert "Portable Computing Language" in after_first_remedy(driver("sim", tmp_path))


def test_conda_environment_under_the_systems_loader(tmp_path):
    vendor_directory(tmp_path / "etc/OpenCL/vendors", driver_library("sim"))
    text = doctor(env={"CONDA_PREFIX": tmp_path})
    assert "conda environment has its own vendor directory" in flowing(text)
    assert f"export OCL_ICD_VENDORS={tmp_path}/etc/OpenCL/vendors/" in text


def test_condas_loader(tmp_path):
    text = flowing(doctor(env={"LD_LIBRARY_PATH": loader("conda", tmp_path).parent}))
    assert "belongs to the conda environment" in text


def test_driver_that_needs_a_newer_libstdcxx(tmp_path):
    optional_path("CLWITNESS_TEST_INTEL")
    assert "Intel(R) OpenCL, 1 device" in after_first_remedy(
        listing(tmp_path, driver_library("intel"))
    )


@pytest.mark.parametrize("real", [False, True])
def test_loader_bundled_in_a_wheel(real, tmp_path):
    libraries = tmp_path / "pyopencl" / ".libs"
    vendor_directory(libraries, driver_library("sim"))
    (libraries.parent / "__init__.py").write_text("raise SystemExit('must not be imported')")
    shutil.copy(loader("system", tmp_path), libraries / "libOpenCL-0123abcd.so.1.0.0")
    (tmp_path / "python3").symlink_to(sys.executable)
    env = {"PYTHONPATH": wheels()[0] if real else tmp_path, "PATH": tmp_path}
    section = doctor(env=env | listing(tmp_path)).split("bundled in PyOpenCL's wheel")[1]
    assert ".libs/libOpenCL-" in section
    assert real or "Simulated device" in section


def test_unknown_program():
    assert "not a program" in clwitness("doctor", "./absent", status=2).stderr
