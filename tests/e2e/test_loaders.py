"""Every way in, under every loader: the same platforms in the same order, each call once."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from attaching import attached, decoded, loader, same_as_bare
from harness import (
    LAYER,
    PROGRAMS,
    check,
    clwitness,
    driver,
    driver_library,
    heavy,
    optional_path,
    run,
    vendor_directory,
)

EACH_PLATFORM = PROGRAMS / "each_platform"
WITH_LAYERS = ["system", "conda", "khronos", "wheel0", "wheel1"]
LOADERS = [*WITH_LAYERS, "layerless", "cuda"]


def several_drivers(tmp_path):
    libraries = [driver_library(name) for name in ("pocl", "sim", "rusticl", "oclgrind")]
    vendors = vendor_directory(tmp_path / "vendors", *libraries, "libmissing.so")
    return {"OCL_ICD_VENDORS": vendors, "RUSTICL_ENABLE": "llvmpipe"}


def require_each_call_once(output, report):
    assert report["commands"]["enqueued"] == 3 * output.count("read 42") > 0
    assert report["commands"]["timed"] == report["commands"]["enqueued"]


def compare(way, env, tmp_path, *steps):
    output, report = same_as_bare(way, env, tmp_path, EACH_PLATFORM, *steps)
    require_each_call_once(output, report)
    return output


def platform_lines(output):
    return [line for line in output.splitlines() if line.startswith("platform")]


@pytest.mark.parametrize(
    ("name", "way"),
    [(name, way) for name in WITH_LAYERS for way in ("layer", "layer+shim")]
    + [(name, "shim") for name in LOADERS]
    + [
        (name, way)
        for name in ("cuda", "khronos", "wheel0")
        for way in ("filenames", "filenames+layer")
    ]
    + [("khronos", "filenames+shim"), ("wheel0", "filenames+shim")],
)
def test_ways_in(name, way, tmp_path):
    output = compare(way, several_drivers(tmp_path), tmp_path, loader(name, tmp_path))
    assert len(platform_lines(output)) == 4


@pytest.mark.parametrize("way", ["layer", "shim"])
def test_trace_names_the_way_in(way, tmp_path):
    compare(way, driver("sim", tmp_path), tmp_path, loader("system", tmp_path))
    assert f"SOURCE_{way.upper()}" in decoded(tmp_path)


@pytest.mark.sanitize
@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize("name", LOADERS)
def test_icd_file_beside_the_real_one(name, position, tmp_path):
    if name == "layerless" and position == 0:
        pytest.skip("old ocl-icd cannot take an ICD without platforms ahead of a driver")
    env = driver("sim", tmp_path)
    command = (EACH_PLATFORM, loader(name, tmp_path), "!env | grep ^OPENCL_; true")
    bare = run(*command, env=env).stdout

    vendors = Path(vendor_directory(tmp_path / "beside", "", ""))
    files = os.listdir(vendors)  # in the order that loaders read
    (vendors / files[position]).write_text(f"{LAYER}\n")
    (vendors / files[1 - position]).write_text(driver_library("sim"))
    env |= {"OCL_ICD_VENDORS": f"{vendors}/", "CLWITNESS_OUTPUT": tmp_path / "traces"}
    assert run(*command, env=env).stdout == bare
    assert "clEnqueueMemcpy" in bare
    require_each_call_once(bare, check(tmp_path / "traces"))
    assert "SOURCE_SHIM" in decoded(tmp_path)


@pytest.mark.parametrize("name", ["system", "conda", "cuda"])
def test_private_directory_stands_in_for_the_loaders_own(name, tmp_path):
    compare("shim", {}, tmp_path, loader(name, tmp_path))


@pytest.mark.parametrize("setting", ["pocl.icd", "/etc/OpenCL/vendors/pocl.icd", "library", ""])
def test_shim_keeps_what_only_ocl_icd_takes_for_a_setting(setting, tmp_path):
    env = {"OCL_ICD_VENDORS": driver_library("pocl") if setting == "library" else setting}
    compare("shim", env, tmp_path, loader("system", tmp_path))


SET_AND_RUN = """import json, os, sys
os.environ.update(json.loads(sys.argv[1]))
os.execv(sys.argv[2], sys.argv[2:])"""


def driver_settings(tmp_path):
    """Every form in which a user can choose drivers, whether or not a loader understands it."""
    sim, other = driver_library("sim"), driver_library("oclgrind")
    directory = vendor_directory(tmp_path / "chosen", sim)
    forms = [directory, directory[:-1], f"{directory}driver0.icd", sim, "/no/such/place/"]
    moved = {"OPENCL_VENDOR_PATH": directory}
    yield from ({"OCL_ICD_VENDORS": form} for form in forms)
    yield from (moved, moved | {"OCL_ICD_VENDORS": "driver0.icd"}, moved | {"OCL_ICD_VENDORS": ""})
    for filenames in ("", other, f"{other}:{sim}"):
        for form in (forms[0], forms[2], forms[4]):
            yield {"OCL_ICD_VENDORS": form, "OCL_ICD_FILENAMES": filenames}


@pytest.mark.parametrize("attach", ["auto", pytest.param("icd", marks=heavy)])
@pytest.mark.parametrize("chooser", ["user", "program"])
@pytest.mark.parametrize("name", [*WITH_LAYERS, "cuda"])
def test_run_keeps_every_form_of_driver_setting(name, chooser, attach, tmp_path):
    """The settings are made before `run`, or by the program, before its first OpenCL call."""
    for index, settings in enumerate(driver_settings(tmp_path)):
        # That loader takes an empty list for a library's name, and then crashes by itself.
        if name == "wheel0" and settings.get("OCL_ICD_FILENAMES") == "":
            continue
        command, env = (EACH_PLATFORM, loader(name, tmp_path)), settings
        if chooser == "program":
            command, env = (sys.executable, "-c", SET_AND_RUN, json.dumps(settings), *command), {}
        bare = run(*command, env=env).stdout
        traces = tmp_path / str(index)
        traced = clwitness("run", "-o", traces, "--attach", attach, *command, env=env).stdout
        # The shim alone also accepts settings under which the loader itself finds no driver.
        assert traced == bare or (attach == "icd" and not platform_lines(bare)), settings
        if chooser == "user" and "read 42" in bare:
            require_each_call_once(bare, check(traces))


@pytest.mark.parametrize("name", ["system", "conda", "khronos"])
def test_shim_keeps_duplicates_and_subdirectories_as_the_loader_does(name, tmp_path):
    vendors = vendor_directory(tmp_path / "vendors", driver_library("sim"), driver_library("sim"))
    vendor_directory(tmp_path / "vendors" / "below", driver_library("pocl"))
    output = compare("shim", {"OCL_ICD_VENDORS": vendors}, tmp_path, loader(name, tmp_path))
    assert len(platform_lines(output)) == {"system": 2, "conda": 3, "khronos": 1}[name]


@pytest.mark.parametrize("way", ["shim", "layer"])
@pytest.mark.parametrize("name", ["wheel0", "wheel1"])
def test_driver_inside_a_wheel(name, way, tmp_path):
    vendor_directory(tmp_path / "pyopencl" / ".libs", driver_library("pocl"))
    env = driver("sim", tmp_path) | {"PYOPENCL_HOME": tmp_path / "pyopencl"}
    assert len(platform_lines(compare(way, env, tmp_path, loader(name, tmp_path)))) == 2


@pytest.mark.parametrize("way", ["filenames", "shim"])
@pytest.mark.parametrize("name", ["cuda", "khronos"])
def test_drivers_in_filenames_reach_the_program_and_its_child(name, way, tmp_path):
    env = driver("oclgrind", tmp_path)
    env["OCL_ICD_FILENAMES"] = f"{driver_library('sim')}:{driver_library('pocl')}"
    file = loader(name, tmp_path)
    output = compare(way, env, tmp_path, file, f"!{EACH_PLATFORM} {file}")
    assert len(platform_lines(output)) >= 5


@pytest.mark.parametrize(
    ("name", "way"),
    [(name, way) for name in ("conda", "khronos", "wheel0") for way in ("layer", "shim")]
    + [("khronos", "filenames"), ("cuda", "filenames")],
)
def test_icd2_driver(name, way, tmp_path):
    compare(way, driver("pocl7", tmp_path), tmp_path, loader(name, tmp_path))


@pytest.mark.sanitize
@pytest.mark.parametrize("name", ["system", "conda", "khronos"])
def test_icd2_driver_with_an_empty_table(name, tmp_path):
    file = loader(name, tmp_path)
    env = attached("shim", driver("sim", tmp_path, "icd2"), tmp_path)
    require_each_call_once(run(EACH_PLATFORM, file, env=env).stdout, check(tmp_path / "traces"))


@pytest.mark.sanitize
@pytest.mark.parametrize("way", ["layer", "shim", "layer+shim"])
def test_two_loaders_in_one_process(way, tmp_path):
    loaders = [loader(name, tmp_path) for name in ("system", "copy", "system")]
    compare(way, driver("sim", tmp_path), tmp_path, *loaders)


@pytest.mark.parametrize("order", [1, -1])
def test_layer_under_one_loader_and_shim_under_the_other(order, tmp_path):
    loaders = [loader(name, tmp_path) for name in ("system", "cuda")[::order]]
    compare("layer+filenames", driver("pocl", tmp_path), tmp_path, *loaders)


@pytest.mark.parametrize("way", ["layer", "shim"])
@pytest.mark.parametrize("name", ["system", "khronos", "wheel0"])
def test_loader_that_is_unloaded_and_loaded_again(name, way, tmp_path):
    file = loader(name, tmp_path)
    compare(way, driver("sim", tmp_path), tmp_path, file, "close", file, "close")


def test_khronos_loader_with_the_older_layer_protocol(tmp_path):
    env = driver("sim", tmp_path) | {"OCL_ICD_FORCE_LEGACY_TERMINATION": 1}
    compare("layer", env, tmp_path, loader("khronos", tmp_path))


def test_shim_does_not_take_a_copy_of_itself_for_a_driver(tmp_path):
    copy = shutil.copy(LAYER, tmp_path / "copy.so")
    env = {"OCL_ICD_VENDORS": vendor_directory(tmp_path / "vendors", copy, driver_library("sim"))}
    result = run(EACH_PLATFORM, loader("system", tmp_path), env=attached("shim", env, tmp_path))
    require_each_call_once(result.stdout, check(tmp_path / "traces"))


@pytest.mark.parametrize("name", ["system", "cuda"])
def test_no_driver_is_still_no_driver(name, tmp_path):
    env = attached("shim", {"OCL_ICD_VENDORS": vendor_directory(tmp_path / "none")}, tmp_path)
    assert run(EACH_PLATFORM, loader(name, tmp_path), env=env).stdout == "result -1001\n"
    assert not (tmp_path / "traces").exists()


@pytest.mark.parametrize("way", ["layer", "shim"])
def test_intel_runtime_still_loads_in_a_c_program(way, tmp_path):
    # Without its own directory on the path, it vanishes once the system's libstdc++ is loaded.
    env = {"OCL_ICD_VENDORS": f"{optional_path('CLWITNESS_TEST_INTEL')}/etc/OpenCL/vendors/"}
    assert "Intel" in compare(way, env, tmp_path, loader("system", tmp_path))
