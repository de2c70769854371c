"""The files for macOS, which can only be inspected here."""

import re

import pytest
from foreign import CACHE
from harness import ROOT, run

BUILD = ROOT / "build-macos"
LIBRARY = BUILD / "lib/libclwitness.dylib"
PROGRAM = BUILD / "bin/clwitness"
FRAMEWORK = "/System/Library/Frameworks/OpenCL.framework/Versions/A/OpenCL"

pytestmark = pytest.mark.parametrize(
    "architecture", run("llvm-lipo", "-archs", LIBRARY).stdout.split()
)


def inspect(file, architecture, *options):
    return run("llvm-objdump", "--macho", f"--arch={architecture}", *options, file).stdout


def needed(file, architecture):
    return set(re.findall(r"^\t(/\S+)", inspect(file, architecture, "--dylibs-used"), re.MULTILINE))


def test_they_need_only_what_every_mac_has(architecture):
    assert needed(LIBRARY, architecture) == {"/usr/lib/libSystem.B.dylib", FRAMEWORK}
    assert needed(PROGRAM, architecture) == {"/usr/lib/libSystem.B.dylib"}


def test_every_function_of_the_framework_is_interposed(architecture):
    bound = inspect(LIBRARY, architecture, "--bind")
    interposed = set(re.findall(r"__interpose .* OpenCL +_(cl\w+)", bound))
    offered = (CACHE / "frameworks/OpenCL.framework/OpenCL.tbd").read_text()
    assert interposed == set(re.findall(r"\b_(cl\w+)", offered))
    assert {"clEnqueueNDRangeKernel", "clGetEventProfilingInfo"} <= interposed
    assert "clSVMAlloc" not in interposed


def test_library_exports_only_its_entry_points(architecture):
    symbols = run("llvm-nm", f"--arch={architecture}", "--extern-only", "--defined-only", LIBRARY)
    names = {line.split()[-1] for line in symbols.stdout.splitlines() if line.strip()}
    assert "_clwitness_mark_region" in names
    assert not [name for name in names if name.startswith("__Z")]


def test_apple_silicon_would_accept_the_signature(architecture):
    for file in (LIBRARY, PROGRAM):
        signed = "LC_CODE_SIGNATURE" in inspect(file, architecture, "--private-headers")
        assert signed or architecture == "x86_64"
