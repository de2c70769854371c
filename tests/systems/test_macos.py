"""The files for macOS, which can only be inspected here."""

import hashlib
import re
import struct
import zipfile

import pytest
from foreign import CACHE
from harness import ROOT, run

BUILD = ROOT / "build-macos"
LIBRARY = BUILD / "lib/libclwitness.dylib"
PROGRAM = BUILD / "bin/clwitness"
FRAMEWORK = "/System/Library/Frameworks/OpenCL.framework/Versions/A/OpenCL"

ARCHITECTURES = run("llvm-lipo", "-archs", PROGRAM).stdout.split()
each_architecture = pytest.mark.parametrize("architecture", ARCHITECTURES)


def inspect(file, architecture, *options):
    return run("llvm-objdump", "--macho", f"--arch={architecture}", *options, file).stdout


def needed(file, architecture):
    return set(re.findall(r"^\t(/\S+)", inspect(file, architecture, "--dylibs-used"), re.MULTILINE))


@each_architecture
def test_they_need_only_what_every_mac_has(architecture):
    assert needed(LIBRARY, architecture) == {"/usr/lib/libSystem.B.dylib", FRAMEWORK}
    assert needed(PROGRAM, architecture) == {"/usr/lib/libSystem.B.dylib"}


@each_architecture
def test_every_function_of_the_framework_is_interposed(architecture):
    bound = inspect(LIBRARY, architecture, "--bind")
    interposed = set(re.findall(r"__interpose .* OpenCL +_(cl\w+)", bound))
    offered = (CACHE / "frameworks/OpenCL.framework/OpenCL.tbd").read_text()
    assert interposed == set(re.findall(r"\b_(cl\w+)", offered))
    assert {"clEnqueueNDRangeKernel", "clGetEventProfilingInfo"} <= interposed
    assert "clSVMAlloc" not in interposed


@each_architecture
def test_library_exports_only_its_entry_points(architecture):
    symbols = run("llvm-nm", f"--arch={architecture}", "--extern-only", "--defined-only", LIBRARY)
    names = {line.split()[-1] for line in symbols.stdout.splitlines() if line.strip()}
    assert "_clwitness_mark_region" in names
    assert not [name for name in names if name.startswith("__Z")]


def slices(file):
    """By CPU type and subtype."""
    image = file.read_bytes()
    (count,) = struct.unpack_from(">I", image, 4)
    entries = struct.iter_unpack(">5I", image[8 : 8 + 20 * count])
    return {(cpu, subtype): image[at : at + size] for cpu, subtype, at, size, _ in entries}


ARM64, ARM64E = (0x0100000C, 0), (0x0100000C, 0x80000002)


@pytest.mark.parametrize(("file", "cpu"), [(PROGRAM, ARM64), (LIBRARY, ARM64), (LIBRARY, ARM64E)])
def test_apple_silicon_would_accept_the_signature(file, cpu):
    image = slices(file)[cpu]
    directory = image[image.rindex(b"\xfa\xde\x0c\x02") :]
    hashes, _, _, pages, limit = struct.unpack_from(">5I", directory, 16)
    size = 1 << directory[39]
    signed = [image[at : min(at + size, limit)] for at in range(0, limit, size)]
    assert directory[hashes : hashes + 32 * pages] == b"".join(
        hashlib.sha256(page).digest() for page in signed
    )


def test_apples_own_programs_load_nothing_with_the_library():
    assert needed(LIBRARY, "arm64e") <= {"/usr/lib/libSystem.B.dylib"}
    assert "__interpose" not in inspect(LIBRARY, "arm64e", "--section-headers")


def test_the_wheel_holds_the_universal_files():
    platform = "universal2" if len(ARCHITECTURES) > 1 else "arm64"
    (path,) = (ROOT / "dist").glob(f"clwitness-*-py3-none-macosx_13_0_{platform}.whl")
    wheel = zipfile.ZipFile(path)
    entries = {entry.filename.partition("/")[2]: entry for entry in wheel.infolist()}
    assert wheel.read(entries["scripts/clwitness"]) == PROGRAM.read_bytes()
    assert entries["scripts/clwitness"].external_attr >> 16 & 0o100
    assert wheel.read(entries["data/lib/clwitness/libclwitness.dylib"]) == LIBRARY.read_bytes()
    assert "pytest_plugin.py" in entries
