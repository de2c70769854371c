"""Unmodified programs give under `clwitness run` what they give bare, and get the right verdict."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from attaching import WAYS, attached, same_as_bare, wheels
from harness import PROGRAMS, ROOT, accusations, check, clwitness, driver, heavy, optional_path, run

PYOPENCL_LOOP = (sys.executable, ROOT / "tests/programs/profile_loop.py")
LOOPS = {"pyopencl": PYOPENCL_LOOP, "c++": (PROGRAMS / "plain_loop",)}
every_attach = pytest.mark.parametrize("attach", ["auto", "icd"])
every_way = pytest.mark.parametrize("way", WAYS)


def launch(tmp_path, attach, env, *command):
    result = clwitness(
        "run", "-o", tmp_path / "traces", "--attach", attach, "--", *command, env=env
    )
    report = check(tmp_path / "traces")
    assert report["verdict"] in result.stderr.lower()
    return result.stdout, report


def require_all_timed(report, count):
    assert report["commands"]["enqueued"] == report["commands"]["timed"] == count


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


@every_attach
@pytest.mark.parametrize("loop", LOOPS)
def test_pocl_is_clean(loop, attach, tmp_path):
    issued, report = launch(tmp_path, attach, driver("pocl", tmp_path), *LOOPS[loop])
    require_all_timed(report, int(issued))
    assert report["verdict"] == "clean"


@every_attach
@pytest.mark.parametrize("loop", LOOPS)
def test_rusticl_22_3_is_caught(loop, attach, tmp_path):
    issued, report = launch(tmp_path, attach, driver("rusticl", tmp_path), *LOOPS[loop])
    require_all_timed(report, int(issued))
    if not report["devices"][0]["driver"].startswith("22.3"):
        pytest.skip("this is another release of rusticl")
    assert report["verdict"] == "faulty"
    (finding,) = accusations(report)
    assert (finding["rule"], finding["count"]) == ("counter-placeholder", int(issued))
    assert re.search(r"0\D+1\D+2\D+3\D+3", str(finding["witness"]))


@every_attach
def test_clpeak(attach, tmp_path):
    command = (installed("clpeak"), "-p", 0, "--kernel-latency")
    output, report = launch(tmp_path, attach, driver("pocl", tmp_path), *command)
    assert "Kernel launch latency" in output
    require_all_timed(report, 20002)
    assert report["verdict"] == "clean"


@pytest.mark.parametrize("attach", ["auto", "layer", "icd"])
def test_pyopencl_from_its_wheel(attach, tmp_path):
    for wheel in wheels():
        shutil.rmtree(tmp_path / "traces", ignore_errors=True)
        env = driver("pocl", tmp_path) | {"PYTHONPATH": wheel}
        issued, report = launch(tmp_path, attach, env, *PYOPENCL_LOOP)
        require_all_timed(report, int(issued))
        assert report["verdict"] == "clean"


@every_way
def test_host_with_its_own_protobuf_and_spdlog(way, tmp_path):
    env = driver("sim", tmp_path)
    output, report = same_as_bare(way, env, tmp_path, PROGRAMS / "own_libraries")
    assert output == "host debug: 1 logger\nhost debug: clwitness.v1.Thread of 8 bytes\n"
    require_all_timed(report, 1)

    talkative = attached(way, env, tmp_path) | {"CLWITNESS_LOG": "debug"}
    result = run(PROGRAMS / "own_libraries", env=talkative)
    assert result.stdout == output
    assert "clwitness" in result.stderr


@heavy
@every_way
def test_pyopencl_test_suite(way, tmp_path):
    examples = Path("/usr/share/doc/python-pyopencl-doc/examples")
    suite = next(examples.rglob("test_wrapper.py"), None) or pytest.skip("no PyOpenCL examples")
    command = (sys.executable, "-B", "-m", "pytest", "-v", "-p", "no:cacheprovider", suite)
    env = driver("pocl", tmp_path) | {"PYOPENCL_TEST": "port"}

    def outcomes(output):
        return re.findall(r"::(\w+).* (PASSED|FAILED|SKIPPED|XFAIL|ERROR)", output)

    output, report = same_as_bare(way, env, tmp_path, *command, keep=outcomes, status=None)
    assert output.count("PASSED") > 30
    assert accusations(report) == []


@heavy
@every_way
def test_clblast(way, tmp_path):
    command = (installed("clblast_test_xaxpy"), "-q")
    output, report = same_as_bare(way, driver("pocl", tmp_path), tmp_path, *command)
    assert "passed" in output
    assert report["verdict"] == "clean"


@heavy
@every_way
def test_ffmpeg(way, tmp_path):
    arguments = (
        "-v error -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi "
        "-i testsrc2=s=320x240:r=10:d=1 -f framemd5 -vf format=yuv420p,hwupload,"
        "avgblur_opencl=3,unsharp_opencl,transpose_opencl,hwdownload,format=yuv420p -"
    )
    command = (installed("ffmpeg"), *arguments.split())
    output, report = same_as_bare(way, driver("pocl", tmp_path), tmp_path, *command)
    assert len(re.findall("^0,", output, re.MULTILINE)) == 10
    assert report["verdict"] == "clean"


@heavy
@every_way
def test_piglit(way, tmp_path):
    piglit = optional_path("CLWITNESS_TEST_PIGLIT")
    programs = [*piglit.glob("bin/cl-api-*"), *piglit.glob("bin/cl-custom-*")]
    assert len(programs) > 40
    env = driver("pocl", tmp_path) | {"LD_LIBRARY_PATH": piglit / "lib"}

    def outcome(program, env):
        result = run(program, env=env, status=None)
        return result.returncode, re.findall("PIGLIT: .*", result.stdout), result.stderr

    for program in programs:
        assert outcome(program, attached(way, env, tmp_path)) == outcome(program, env), program
    assert accusations(check(tmp_path / "traces")) == []
