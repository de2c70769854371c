"""The loaders and the ways of attaching, and comparing a traced run with a bare one."""

import os
import re
from difflib import unified_diff
from pathlib import Path

import pytest
from harness import LAYER, ROOT, SYSTEM_LOADER, check, heavy, optional_path, run, vendor_directory

WAYS = ["layer", "shim"]


def wheels():
    """The directories that PyOpenCL's wheels were installed into."""
    return [Path(path) for path in str(optional_path("CLWITNESS_TEST_PYOPENCL_WHEEL")).split(":")]


def loader(name, tmp_path):
    """The file of a loader. `copy` is a second image of the system's, `layerless` the same as it
    was before layers, and `wheel0`, `wheel1` are those in PyOpenCL's wheels."""
    if name in ("copy", "layerless"):
        image = SYSTEM_LOADER.read_bytes()
        if name == "layerless":
            image = image.replace(b"OPENCL_LAYERS\0", b"NO_SUCH_THING\0")
            image = image.replace(b"OCL_ICD_FILENAMES\0", b"NO_SUCH_THING_TOO\0")
        file = tmp_path / name / "libOpenCL.so.1"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(image)
        return file
    if name.startswith("wheel"):
        if int(name[-1]) >= len(wheels()):
            pytest.skip("no such wheel")
        # As importing PyOpenCL does. Older wheels' loaders crash without it.
        os.environ["PYOPENCL_HOME"] = str(tmp_path)
        return next(wheels()[int(name[-1])].glob("pyopencl/.libs/libOpenCL*"))
    if name == "system":
        return SYSTEM_LOADER
    variable, place = {
        "conda": ("POCL7", "lib"),
        "cuda": ("CUDA_LOADER", "targets/x86_64-linux/lib"),
        "khronos": ("KHRONOS_LOADER", "."),
    }[name]
    return optional_path(f"CLWITNESS_TEST_{variable}") / place / "libOpenCL.so.1"


def attached(way, env, tmp_path):
    """`env` with the library attached by hand: as `layer`, as `shim` (alone in a private vendor
    directory) or through `filenames`; or several of those, joined by `+`."""
    env = env | {"CLWITNESS_OUTPUT": tmp_path / "traces"}
    for part in way.split("+"):
        if part == "shim":
            if "OCL_ICD_VENDORS" in env:
                env["CLWITNESS_VENDORS"] = env["OCL_ICD_VENDORS"]
            env["OCL_ICD_VENDORS"] = vendor_directory(tmp_path / "private", LAYER)
        else:
            variable = {"layer": "OPENCL_LAYERS", "filenames": "OCL_ICD_FILENAMES"}[part]
            env[variable] = f"{LAYER}:{env[variable]}" if variable in env else LAYER
    return env


def same_as_bare(way, env, tmp_path, *command, keep=lambda output: output, **options):
    """Requires that a command prints the same traced as bare. Returns that, and the verdict."""
    bare = run(*command, env=env, **options)
    traced = run(*command, env=attached(way, env, tmp_path), **options)
    differences = unified_diff(*(str(keep(r.stdout)).splitlines() for r in (bare, traced)), n=1)
    assert keep(traced.stdout) == keep(bare.stdout), "\n".join(list(differences)[:20])
    assert traced.returncode == bare.returncode
    assert not re.search("^clwitness", traced.stderr, re.MULTILINE)
    return bare.stdout, check(tmp_path / "traces")


def decoded(tmp_path):
    """The traces of `attached` as protoc prints them."""
    texts = []
    for trace in sorted((tmp_path / "traces").glob("*.clwt")):
        with trace.open("rb") as data:
            arguments = ("-I", ROOT / "proto", "--decode=clwitness.v1.Trace")
            texts.append(run("protoc", *arguments, "clwitness/v1/trace.proto", stdin=data).stdout)
    return "".join(texts)


def drivers_and_ways(*drivers):
    """Parametrises a test by `name` and `way`. The simulated driver also runs under the sanitizers.
    The hooks are the same either way, so a real driver as a shim is left to the heavy suite."""
    marks = {"layer": [], "shim": [heavy]}
    cases = [
        pytest.param(name, way, marks=[pytest.mark.sanitize] if name == "sim" else marks[way])
        for name in drivers
        for way in WAYS
    ]
    return pytest.mark.parametrize(("name", "way"), cases)
