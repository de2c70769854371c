"""The library and the program for Windows, on Intel's Windows runtime under Wine.

Wine's processes are elevated, so the loader ignores its variables. That leaves the registry and the
replacement to be tested.
"""

import json
import shutil
import subprocess
import zipfile

import pytest
from foreign import CACHE, compiled, require_main_job, verdict_of
from harness import ROOT, environment, run

BUILD = ROOT / "build-windows"
RUNTIME = CACHE / "windows-runtime"
PYTHON = CACHE / "windows-python/python"
KHRONOS = r"HKLM\SOFTWARE\Khronos\OpenCL"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    def __init__(self, directory):
        self.directory = directory
        self.env = {
            "WINEPREFIX": directory / "prefix",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "opencl=n;mscoree=;mshtml=",
            "WINEPATH": ";".join(map(windows_path, (RUNTIME, PYTHON / "Library/bin"))),
            "LC_ALL": "C.UTF-8",
        }
        # A server that ends after each command would cost seconds to start again.
        (directory / "prefix").mkdir()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for command in (["wineserver", "--persistent"], ["wine", "wineboot", "--init"]):
            subprocess.run(command, env=environment(self.env), check=True, **quiet)
        # Wine's own. It would come first, since Wine's children do not inherit a DLL directory.
        (directory / "prefix/drive_c/windows/system32/opencl.dll").unlink()
        self.register("Vendors", RUNTIME / "intelocl64.dll")

    def __call__(self, *command, env=None, **options):
        return run("wine", *command, env=self.env | (env or {}), **options)

    def register(self, key, library):
        value = ("/v", windows_path(library), "/t", "REG_DWORD", "/d", 0)
        self("reg", "add", rf"{KHRONOS}\{key}", *value, "/f")

    def tool(self, *arguments, **options):
        return self(BUILD / "bin/clwitness.exe", *arguments, **options)

    def program(self, name):
        output = self.directory / f"{name}.exe"
        if output.exists():
            return output
        flags = ("-I", CACHE / "windows/usr/include", RUNTIME / "OpenCL.dll", "-static")
        return compiled(
            "x86_64-w64-mingw32-g++-posix", f"tests/programs/{name}.cpp", output, *flags
        )

    def check(self, traces):
        return verdict_of(self.tool("check", "--format", "json", traces, status=None))


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    wine = Wine(tmp_path_factory.mktemp("wine"))
    yield wine
    run("wineserver", "--kill", env=wine.env, status=None)


@pytest.fixture
def registered_layer(wine):
    wine.register("Layers", BUILD / "lib/clwitness.dll")
    yield
    wine("reg", "delete", rf"{KHRONOS}\Layers", "/f")


# So long that a busy machine does not leave the kernel unconfirmed.
LONG_SPIN = 160_000_000


def require_intels_fault(wine, traces, kernel):
    report, rules = wine.check(traces)
    assert report["commands"]["timed"] == report["commands"]["enqueued"]
    assert rules == {"counter-placeholder"}
    assert "CL_COMMAND_BARRIER" in report["findings"][0]["command_types"]
    assert [row["state"] for row in report["durations"] if row["name"] == kernel] == ["confirmed"]


def test_replacement_with_paths_outside_ascii(wine, tmp_path):
    traces = tmp_path / "größe 測定 \U0001f680"
    program = shutil.copy(wine.program("between_markers"), tmp_path / "prüfung.exe")
    result = wine.tool("run", "-o", windows_path(traces), "--", windows_path(program), LONG_SPIN)
    assert len(result.stdout.splitlines()) == 10
    assert "größe 測定 \U0001f680" in result.stderr
    require_intels_fault(wine, traces, "spin")
    require_main_job(wine.tool, traces)


@pytest.mark.usefixtures("registered_layer")
def test_layer_from_the_registry_needs_no_launcher(wine, tmp_path):
    output = {"CLWITNESS_OUTPUT": windows_path(tmp_path)}
    wine(wine.program("between_markers"), LONG_SPIN, env=output)
    require_intels_fault(wine, tmp_path, "spin")


def test_random_calls_give_the_bare_answers(wine, tmp_path):
    command = (windows_path(wine.program("differential")), 1, 2, 300, "valid-waits")
    bare = wine(*command).stdout
    assert wine.tool("run", "-o", tmp_path, "--", *command).stdout == bare
    commands = wine.check(tmp_path)[0]["commands"]
    assert commands["enqueued"] - commands["failed"] == int(bare.split()[-1])


@pytest.mark.usefixtures("registered_layer")
def test_killed_process_keeps_its_trace(wine, tmp_path):
    command = ["wine", str(wine.program("between_markers")), "1000000", "1000000"]
    env = environment(wine.env | {"CLWITNESS_OUTPUT": windows_path(tmp_path)})
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        rounds = len([process.stdout.readline() for _ in range(200)])
        wine("taskkill", "/f", "/im", "between_markers.exe")
        process.stdout.read()
    report, _ = wine.check(tmp_path)
    assert not report["complete"]
    assert report["commands"]["timed"] >= 3 * rounds


def test_exit_status_is_the_programs(wine, tmp_path):
    wine.tool("run", "-o", tmp_path, "--", "cmd", "/c", "exit 7", status=7)
    wine.tool("run", "-o", tmp_path, "--", "no-such-program", status=127)


def test_the_current_directory_stays_in_the_search_for_libraries(wine, tmp_path):
    path = wine.tool("run", "-o", tmp_path, "--", "cmd", "/c", "echo %PATH%").stdout.split(";")
    assert path[0].endswith("replacement")
    assert path[1] == "."


def test_a_library_beside_the_program_is_named_and_its_remedy_works(wine, tmp_path):
    program = windows_path(shutil.copy(wine.program("between_markers"), tmp_path))
    shutil.copy(RUNTIME / "OpenCL.dll", tmp_path)
    command = ("run", "-o", windows_path(tmp_path / "traces"), "--", program, 1000)
    assert "Rename that to real_OpenCL.dll" in " ".join(wine.tool(*command).stderr.split())
    (tmp_path / "OpenCL.dll").rename(tmp_path / "real_OpenCL.dll")
    shutil.copy(BUILD / "lib/replacement/OpenCL.dll", tmp_path)
    wine.tool(*command)
    assert wine.check(tmp_path / "traces")[0]["commands"]["timed"] == 31


def test_each_thread_slot_has_its_own_exit_handler(wine):
    names = ("library", "windows/process", "windows/environment", "windows/library")
    options = [
        *(ROOT / f"layer/os/{name}.cpp" for name in names),
        "-DNOMINMAX",
        "-static",
        "-lntdll",
    ]
    output = wine.directory / "thread_slots.exe"
    compiled("x86_64-w64-mingw32-g++-posix", "tests/systems/thread_slots.cpp", output, *options)
    assert wine(output).stdout.split() == ["one", "two"]


def test_compare(wine):
    program = windows_path(wine.program("between_markers"))
    commands = (f'"{program}" {spin}' for spin in (1_000_000, 8_000_000))
    result = wine.tool("compare", "--format=json", "--max-time=10s", *commands, status=None)
    if "raise --max-time" in result.stderr:
        pytest.skip("the machine is too busy")
    assert [row["ratio"] > 1.5 for row in json.loads(result.stdout)["times"]] == [True]


def test_doctor_explains_an_elevated_prompt(wine):
    text = " ".join(wine.tool("doctor").stdout.split())
    assert "Intel(R) OpenCL, 1 device" in text
    assert "This prompt is elevated" in text


def test_probe_and_repair(wine, tmp_path):
    options = {"cwd": tmp_path, "env": {"LOCALAPPDATA": windows_path(tmp_path)}}
    assert "counter-placeholder" in wine.tool("probe", status=1, **options).stdout
    program = windows_path(wine.program("between_markers"))
    result = wine.tool("run", "--repair", "--", program, 10_000_000, **options)
    assert "is repaired for counter-placeholder" in result.stderr
    for line in result.stdout.splitlines():
        between, kernel, _, whole = map(int, line.split()[1:])
        assert 0 < kernel <= between <= whole


PYOPENCL = """
import json, sys, clwitness, numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
source = "kernel void spin(global float* x) { for (int i = 0; i < 80000000; ++i) *x = *x / 2 + 1; }"
spin, data = cl.Program(context, source).build().spin, cl.Buffer(context, 1, 4)
with clwitness.region("steps"):
    for _ in range(10):
        spin(queue, (1,), None, data).wait()
        cl.enqueue_barrier(queue).wait()
rows = list(clwitness.rows(sys.argv[1], region="steps"))
print(json.dumps([clwitness.check(sys.argv[1]).verdict, len(rows)]))
"""


@pytest.mark.usefixtures("registered_layer")
def test_pyopencl_and_the_wheel(wine, tmp_path):
    if not PYTHON.exists():
        pytest.skip("Python for Windows needs micromamba")
    (wheel,) = (ROOT / "dist").glob("clwitness-*-win_amd64.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    program = next((tmp_path / "site").rglob("clwitness.exe"))
    (tmp_path / "script.py").write_text(PYOPENCL)
    traces = windows_path(tmp_path / "traces")
    env = {
        "PYTHONPATH": windows_path(tmp_path / "site"),
        "CLWITNESS_PROGRAM": windows_path(program),
    }
    command = (windows_path(PYTHON / "python.exe"), "script.py", traces)
    result = wine.tool("run", "-o", traces, "--", *command, env=env, cwd=tmp_path, input="")
    assert json.loads(result.stdout) == ["faulty", 20]
    require_intels_fault(wine, tmp_path / "traces", "spin")
