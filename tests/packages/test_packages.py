"""Each package, made from the build in build/ and used away from the checkout.

Not part of scripts/test, since pip needs its index. Run with `.ci/run packages`.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, driver, run

FILES = {
    "bin/clwitness",
    "include/clwitness.h",
    "lib/clwitness/libclwitness.so",
    "lib/clwitness/replacement/libOpenCL.so",
    "share/bash-completion/completions/clwitness",
    "share/clwitness/proto/clwitness/v1/trace.proto",
    "share/doc/clwitness/copyright",
    "share/man/man1/clwitness.1",
}

PYOPENCL_SUITE = """
import pyopencl as cl

def test_benchmark():
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 64)
    for _ in range(50):
        cl.enqueue_copy(queue, buffer, bytes(64), is_blocking=False).wait()
"""


def files_under(prefix):
    return {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}


def do_main_job(prefix, work):
    """Clears an honest driver and catches a faulty one, with nothing but what is in `prefix`."""
    assert files_under(prefix) >= FILES
    program = prefix / "bin/clwitness"
    saxpy = shutil.copy(BUILD / "examples/saxpy", work)
    for name, script, verdict in (("pocl", "", "clean"), ("sim", "constants", "faulty")):
        env = driver(name, work, script) | {"LD_DEBUG": "files"}
        loaded = run(program, "run", "-o", name, "--", saxpy, env=env, cwd=work).stderr
        layers = {Path(path).resolve() for path in re.findall(r"/\S+/libclwitness\.so", loaded)}
        assert layers == {prefix / "lib/clwitness/libclwitness.so"}
        checked = run(program, "check", "--format=json", name, cwd=work, status=None)
        report = json.loads(checked.stdout)
        assert (report["verdict"], report["commands"]["timed"]) == (verdict, 53)
    run(program, "report", "--format=html", "-o", "report.html", "pocl", cwd=work)
    assert "saxpy" in (work / "report.html").read_text()

    on_pocl = {"env": driver("pocl", work), "cwd": work}
    run(program, "run", "-o", "captured", "--capture", "saxpy", "--", saxpy, **on_pocl)
    timed = json.loads(run(program, "bench", "--format=json", "captured", **on_pocl).stdout)
    assert [result["output"] for result in timed["results"]] == ["same"]
    compared = run(program, "compare", "--format=json", "--max-time=2s", saxpy, saxpy, **on_pocl)
    assert "saxpy" in {row["name"] for row in json.loads(compared.stdout)["times"]}


def test_installed_tree_can_be_moved(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    do_main_job(prefix, tmp_path)

    trace = next((tmp_path / "pocl").iterdir())
    decode = ("--decode", "clwitness.v1.Trace", "clwitness/v1/trace.proto")
    with trace.open() as stdin:
        decoded = run("protoc", "-I", prefix / "share/clwitness/proto", *decode, stdin=stdin)
    assert "saxpy" in decoded.stdout


def test_debian_package(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "packages")
    (package,) = (tmp_path / "packages").glob("*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert "libprotobuf" in depends
    assert "opencl" not in depends
    run("apt-get", "install", "--simulate", "--no-install-recommends", package)

    root = tmp_path / "root"
    run("dpkg-deb", "--raw-extract", package, root)
    # Nothing that could turn recording on.
    assert {path.name for path in root.iterdir()} == {"DEBIAN", "usr"}
    assert not [name for name in files_under(root) if name.endswith((".icd", ".lay"))]
    do_main_job(root / "usr", tmp_path)

    env = {"PYTHONPATH": root / "usr/lib/python3/dist-packages", "PATH": root / "usr/bin"}
    script = "import clwitness; print(clwitness.check('sim').verdict)"
    assert run(sys.executable, "-c", script, env=env, cwd=tmp_path).stdout == "faulty\n"


@pytest.fixture
def venv(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv"


def pip(venv, *arguments):
    """Compiles as build/ was compiled, so that ccache has the objects already."""
    cache = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M))
    env = {
        "CC": cache["CMAKE_C_COMPILER"],
        "CXX": cache["CMAKE_CXX_COMPILER"],
        "CLWITNESS_WERROR": cache["CLWITNESS_WERROR"],
    }
    run(venv / "bin/pip", *arguments, env=env, cwd=venv, timeout=1800)


def test_wheel(venv, tmp_path):
    pip(venv, "wheel", "--wheel-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("clwitness-*-py3-none-*.whl")
    pip(venv, "install", "--no-compile", "--only-binary=:all:", wheel, "pyopencl", "pytest")
    do_main_job(venv, tmp_path)

    linked = re.findall(r"(lib[\w+]+)\.so\S* => (\S+)", run("ldd", venv / "bin/clwitness").stdout)
    from_system = {name for name, path in linked if venv not in Path(path).resolve().parents}
    assert "libprotobuf" in dict(linked)
    assert from_system <= {"libc", "libm", "libgcc_s", "libstdc++", "libz"}

    # PyOpenCL's wheel brings its own loader. The environment is not activated, as in a notebook.
    (tmp_path / "test_suite.py").write_text(PYOPENCL_SUITE)
    suite = (venv / "bin/pytest", "--clwitness", "--clwitness-output=kept", "test_suite.py")
    assert "clean" in run(*suite, env=driver("pocl", tmp_path), cwd=tmp_path).stdout.lower()
    failed = run(*suite, env=driver("sim", tmp_path, "constants"), cwd=tmp_path, status=1)
    assert "counter-placeholder" in failed.stdout
    assert "1 passed" in failed.stdout

    run(venv / "bin/pip", "uninstall", "--yes", "clwitness")
    assert not [name for name in files_under(venv) if "clwitness" in name]


def test_git_url(venv, tmp_path):
    pip(venv, "install", f"git+{ROOT.as_uri()}")
    do_main_job(venv, tmp_path)
    script = "import clwitness; print(len(list(clwitness.rows('pocl'))))"
    assert run(venv / "bin/python", "-c", script, cwd=tmp_path).stdout == "53\n"
    assert list(venv.glob("lib/*/site-packages/clwitness/py.typed"))
