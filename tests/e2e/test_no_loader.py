"""Systems without an ICD loader: the replacement library, and macOS's interposer run on Linux."""

import re
import shutil
import sys

import pytest
from attaching import decoded
from harness import (
    BUILD,
    CLWITNESS,
    HEAVY,
    PROGRAMS,
    SYSTEM_LOADER,
    accusations,
    check,
    clwitness,
    driver,
    driver_library,
    run,
)

REPLACEMENT = BUILD / "lib/replacement/libOpenCL.so"
INTERPOSER = PROGRAMS.parent / "lib/libinterposer.so"
LOOP = PROGRAMS / "plain_loop"
SEEDS = 40 if HEAVY else 10
APPLE = "version=1.2 rate=3/125 zero types=marker,barrier"


def vendor_file(name):
    if name == "oclgrind":
        return driver_library(name).replace("-icd.so", ".so")
    return PROGRAMS.parent / "lib/libvendor_library.so"


def board(name, tmp_path, script="version=1.2", links=("libOpenCL.so", "libOpenCL.so.1")):
    """The environment of a system whose OpenCL library is a vendor's own: oclgrind or sim."""
    directory = tmp_path / "vendor"
    directory.mkdir()
    for link in links:
        (directory / link).symlink_to(vendor_file(name))
    return {"LD_LIBRARY_PATH": f"{directory}:{PROGRAMS.parent}/lib", "CLWITNESS_SIM": script}


def recorded(tmp_path, *command, env, attach="auto"):
    """Requires the same output under `run` as bare. Returns that, and the verdict."""
    bare = run(*command, env=env).stdout
    traces = tmp_path / "traces"
    assert clwitness("run", "-o", traces, "--attach", attach, *command, env=env).stdout == bare
    return bare, check(traces)


def require_every_command(output, report):
    commands = report["commands"]
    assert commands["enqueued"] - commands["failed"] == int(output.split()[-1]) > 0
    assert commands["lost"] == 0


def python_calling(code):
    return sys.executable, "-c", f"import ctypes; cl = ctypes.CDLL('libOpenCL.so'); {code}"


@pytest.mark.parametrize(("name", "option"), [("oclgrind", "valid-waits"), ("sim", "counts")])
def test_differential_on_a_vendors_own_library(name, option, tmp_path):
    command = (PROGRAMS / "differential", 1, SEEDS, 300, option)
    require_every_command(*recorded(tmp_path, *command, env=board(name, tmp_path)))
    assert "SOURCE_REPLACEMENT" in decoded(tmp_path)


def test_differential_over_the_loader_and_pocl(tmp_path):
    command = (PROGRAMS / "differential", 1, SEEDS, 300)
    output, report = recorded(tmp_path, *command, env=driver("pocl", tmp_path), attach="replace")
    require_every_command(output, report)
    assert accusations(report) == []
    assert "SOURCE_REPLACEMENT" in decoded(tmp_path)


@pytest.mark.parametrize("name", ["oclgrind", "sim"])
def test_program_that_opens_the_library(name, tmp_path):
    env = board(name, tmp_path, links=["libOpenCL.so"])
    steps = ("libOpenCL.so", "close", "libOpenCL.so")
    _, report = recorded(tmp_path, PROGRAMS / "each_platform", *steps, env=env)
    assert report["commands"]["timed"] == report["commands"]["enqueued"] == 6


def test_offers_what_the_vendor_has_and_nothing_else(tmp_path):
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", REPLACEMENT).stdout
    names = re.findall(r"^cl[A-Z]\w+", exported, re.MULTILINE)
    command = python_calling(f"print(*(name for name in {names} if hasattr(cl, name)))")
    env = board("sim", tmp_path)
    offered = clwitness("run", "-o", tmp_path, *command, env=env).stdout.split()
    assert offered == run(*command, env=env).stdout.split()
    assert "clFinish" in offered
    assert "clSVMAlloc" in set(names) - set(offered)


def test_exports_all_that_the_loader_does():
    def functions(file):
        symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", file).stdout
        return set(re.findall(r"^cl[A-Z]\w+", symbols, re.MULTILINE))

    assert functions(SYSTEM_LOADER) - functions(REPLACEMENT) == set()


def test_library_that_calls_opencl_before_main(tmp_path):
    (tmp_path / "early.c").write_text(
        "int clGetPlatformIDs(unsigned, void*, unsigned*);\n"
        "unsigned count;\n"
        "__attribute__((constructor)) static void early(void) { clGetPlatformIDs(0, 0, &count); }\n"
    )
    (tmp_path / "main.c").write_text("extern unsigned count; int main(void) { return count; }\n")
    run("cc", "-shared", "-fPIC", "early.c", SYSTEM_LOADER, "-o", "early.so", cwd=tmp_path)
    run("cc", "main.c", tmp_path / "early.so", "-o", "main", cwd=tmp_path)
    preloaded = {"LD_PRELOAD": REPLACEMENT, "CLWITNESS_OUTPUT": tmp_path / "traces"}
    env = driver("sim", tmp_path) | {"CLWITNESS_REAL_LIBRARY": SYSTEM_LOADER} | preloaded
    run(tmp_path / "main", env=env, status=1)


def test_library_of_another_name(tmp_path):
    env = board("sim", tmp_path, links=[]) | {"CLWITNESS_REAL_LIBRARY": vendor_file("sim")}
    clwitness("run", "-o", tmp_path / "traces", LOOP, env=env)
    report = check(tmp_path / "traces")
    assert report["commands"]["timed"] == 120
    assert "Simulated" in report["devices"][0]["name"]

    env["CLWITNESS_REAL_LIBRARY"] = "libm.so.6"
    assert "has no clGetPlatformIDs" in clwitness("run", LOOP, env=env, status=2).stderr


def test_put_in_the_vendors_place_by_hand(tmp_path):
    env = board("sim", tmp_path, links=["real_libOpenCL.so.1"])
    shutil.copy(REPLACEMENT, tmp_path / "vendor/libOpenCL.so.1")
    run(LOOP, env=env | {"CLWITNESS_OUTPUT": tmp_path / "alone"})
    clwitness("run", "-o", tmp_path / "launched", LOOP, env=env)
    for traces in ("alone", "launched"):
        assert check(tmp_path / traces)["commands"]["enqueued"] == 120


@pytest.mark.parametrize("real", ["", "libmissing.so", REPLACEMENT])
def test_nothing_to_forward_to(real):
    env = {"LD_LIBRARY_PATH": REPLACEMENT.parent, "CLWITNESS_REAL_LIBRARY": real}
    stderr = run(LOOP, env=env, status=1).stderr
    assert "name it in CLWITNESS_REAL_LIBRARY" in stderr
    assert "clGetPlatformIDs failed with -1001" in stderr


def test_doctor_knows_such_a_system(tmp_path):
    env = board("sim", tmp_path)
    text = clwitness("doctor", LOOP, env=env).stdout
    assert re.search("is called directly.*Simulated device", text, re.DOTALL)
    lines = text.split("To record\n")[1].splitlines()
    assert len(lines) == 2
    run("sh", "-c", f"PATH={CLWITNESS.parent}\n" + "\n".join(lines), env=env, cwd=tmp_path)
    assert check(tmp_path / "clwitness-traces")["commands"]["enqueued"] == 240


@pytest.mark.parametrize("way", ["layer", "icd"])
def test_ways_that_need_a_loader_say_so(way, tmp_path):
    stderr = clwitness("run", "-o", tmp_path, "--attach", way, LOOP, env=board("sim", tmp_path))
    assert "is not an ICD loader" in " ".join(stderr.stderr.split())


def test_probe_finds_a_fault_without_a_loader(tmp_path):
    env = board("sim", tmp_path, "version=1.2 zero types=barrier")
    assert "counter-placeholder" in clwitness("probe", env=env, cwd=tmp_path, status=1).stdout


def interposed(tmp_path, env):
    return env | {"LD_PRELOAD": INTERPOSER, "CLWITNESS_OUTPUT": tmp_path / "traces"}


def test_interposer_changes_no_answer(tmp_path):
    env = board("sim", tmp_path, APPLE)
    command = (PROGRAMS / "differential", 1, SEEDS, 300, "counts")
    output = run(*command, env=interposed(tmp_path, env)).stdout
    assert output == run(*command, env=env).stdout
    require_every_command(output, check(tmp_path / "traces"))
    assert "SOURCE_INTERPOSER" in decoded(tmp_path)


@pytest.mark.parametrize(
    ("script", "rules"), [("version=1.2", set()), (APPLE, {"clock-rate", "counter-placeholder"})]
)
def test_interposer_catches_apples_faults(script, rules, tmp_path):
    run(PROGRAMS / "workload", env=interposed(tmp_path, board("sim", tmp_path, script)))
    assert {finding["rule"] for finding in accusations(check(tmp_path / "traces"))} == rules
