"""The library and the program for 64-bit Arm Linux, on arm64 PoCL under qemu."""

from pathlib import Path

import pytest
from foreign import CACHE, compiled, require_main_job, verdict_of
from harness import ROOT, run

BUILD = ROOT / "build-aarch64"
SYSTEM = CACHE / "aarch64-root"
LIBRARIES = SYSTEM / "usr/lib/aarch64-linux-gnu"
COMPILER = "aarch64-linux-gnu-gcc"
QEMU = ("qemu-aarch64", "-L", SYSTEM, "-cpu", "cortex-a72")


def directory_of(option):
    return Path(run(COMPILER, option).stdout.strip()).resolve().parent


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return {
        "OCL_ICD_VENDORS": LIBRARIES / "libpocl.so.2",
        "POCL_CACHE_DIR": tmp_path_factory.mktemp("pocl"),
        # PoCL runs a linker for each kernel, and would take this machine's.
        "COMPILER_PATH": Path(run(COMPILER, "-print-prog-name=ld").stdout.strip()).parent,
        "LIBRARY_PATH": f"{directory_of('-print-libgcc-file-name')}:"
        f"{directory_of('-print-file-name=libc.so')}",
    }


def program(source, directory):
    compiler = COMPILER.replace("gcc", "g++") if source.endswith(".cpp") else COMPILER
    link = (LIBRARIES / "libOpenCL.so.1", "-Wl,--allow-shlib-undefined", "-pthread")
    headers = ("-I", CACHE / "aarch64/usr/include")
    return compiled(compiler, source, directory / "program", *headers, *link)


def tool(*arguments, **options):
    return run(*QEMU, BUILD / "bin/clwitness", *arguments, **options)


def attached(env, tmp_path):
    layer = {"OPENCL_LAYERS": BUILD / "lib/libclwitness.so"}
    return env | layer | {"CLWITNESS_OUTPUT": tmp_path / "traces"}


def test_main_job(env, tmp_path):
    saxpy = program("examples/demo/saxpy.c", tmp_path)
    # Without binfmt_misc, an emulated program cannot start another but through the emulator.
    traces = tmp_path / "traces"
    result = tool("run", "--attach", "layer", "-o", traces, "--", *QEMU, saxpy, env=env)
    assert "Verdict: clean" in result.stderr

    report, rules = verdict_of(tool("check", "--format", "json", traces))
    assert (report["commands"]["timed"], rules) == (53, set())
    require_main_job(tool, traces)


def test_threads_give_the_bare_answers(env, tmp_path):
    command = (*QEMU, program("tests/programs/standoffs.cpp", tmp_path), "threads", "gate")
    assert run(*command, env=attached(env, tmp_path)).stdout == run(*command, env=env).stdout
    report, rules = verdict_of(tool("check", "--format", "json", tmp_path / "traces", status=None))
    assert report["commands"]["timed"] == report["commands"]["enqueued"] > 0
    assert not rules


def test_records_are_published_behind_a_fence():
    code = run("aarch64-linux-gnu-objdump", "-d", BUILD / "lib/libclwitness.so").stdout
    assert "dmb\tish" in code
