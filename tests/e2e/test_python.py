"""The Python package: reading traces, recording from a script, and the pytest option."""

import subprocess
import sys
import textwrap

import clwitness
import pytest
from harness import BUILD, CALIBRATE, CLWITNESS, DATA, LAYER, ROOT, check, driver, record, run
from harness import clwitness as program

PACKAGE = {"PYTHONPATH": ROOT / "tools/python", "CLWITNESS_PROGRAM": CLWITNESS}

# A C program's calls, made without the second or so that importing PyOpenCL takes.
USE_OPENCL = """
import ctypes
from ctypes import byref, c_size_t, c_ulong, c_void_p

cl = ctypes.CDLL("libOpenCL.so.1")

def use_opencl(markers=20):
    platform, device, event = c_void_p(), c_void_p(), c_void_p()
    cl.clCreateContext.restype = cl.clCreateCommandQueue.restype = c_void_p
    assert cl.clGetPlatformIDs(1, byref(platform), None) == 0
    assert cl.clGetDeviceIDs(platform, c_ulong(0xFFFFFFFF), 1, byref(device), None) == 0
    context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))
    queue = c_void_p(cl.clCreateCommandQueue(context, device, c_ulong(0), None))
    for _ in range(markers):
        assert cl.clEnqueueMarkerWithWaitList(queue, 0, None, None) == 0
        assert cl.clFinish(queue) == 0
"""

WRITE = """
def write(megabytes):
    import pyopencl as cl
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue, data = cl.CommandQueue(context), bytes(megabytes << 20)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, len(data))
    for _ in range(8):
        cl.enqueue_copy(queue, buffer, data, is_blocking=False).wait()
"""


@pytest.fixture(autouse=True)
def built_program(monkeypatch):
    monkeypatch.setenv("CLWITNESS_PROGRAM", str(CLWITNESS))


def trace(tmp_path, script=""):
    record(tmp_path / "traces", BUILD / "examples/saxpy", env=driver("sim", tmp_path, script))
    return tmp_path / "traces"


def imported(tmp_path, table):
    (tmp_path / "table.csv").write_text(table)
    program("import", tmp_path / "table.csv", "-o", tmp_path / "table.clwt")
    return tmp_path / "table.clwt"


def python(tmp_path, source, env=None, **options):
    source = "import clwitness\n" + USE_OPENCL + textwrap.dedent(source)
    env = PACKAGE | driver("sim", tmp_path) | (env or {})
    return run(sys.executable, "-B", "-c", source, env=env, cwd=tmp_path, **options)


def test_check_gives_the_programs_verdict_as_objects(tmp_path):
    traces = trace(tmp_path, "name=Faulty constants")
    result = clwitness.check(traces)
    assert result.json == check(traces)
    assert result.verdict == "faulty"
    assert result.commands == clwitness.Commands(53, 53, 0, 0, 0, 0)
    (finding,) = [finding for finding in result.findings if finding.level == "proven"]
    assert (finding.rule, finding.count, finding.ignored) == ("counter-placeholder", 53, False)
    assert finding.device is result.devices[0]
    assert (finding.device.name, finding.device.verdict) == ("Faulty", "faulty")

    ignoring = clwitness.check([str(file) for file in traces.iterdir()], ignore=finding.rule)
    assert ignoring.verdict != "faulty"
    assert ignoring.findings[0].ignored


def test_rows_follow_the_program(tmp_path):
    rows = list(clwitness.rows(trace(tmp_path)))
    commands = [row["command"] for row in rows]
    assert commands == ["WRITE_BUFFER"] * 2 + ["NDRANGE_KERNEL"] * 50 + ["READ_BUFFER"]
    assert {row["name"] for row in rows[2:-1]} == {"saxpy"}
    assert all(row["duration"] == row["end"] - row["start"] > 0 for row in rows)


def test_abandoned_rows_end_the_export(tmp_path, monkeypatch):
    table = "start,end\n" + "".join(f"{n}00,{n}50\n" for n in range(1, 5000))
    traces = imported(tmp_path, table)
    started = []
    start = subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    rows = clwitness.rows(traces)
    assert next(rows)["start"] == 100
    rows.close()
    assert started[0].returncode == -9


@pytest.mark.parametrize(("base", "dtype"), [(2**60 + 1, "Int64"), (2**64 - 999, "UInt64")])
def test_frame_keeps_every_digit_beside_a_gap(tmp_path, base, dtype):
    table = f"queued,start,end\n{base},{base + 2},{base + 5}\n,{base + 8},{base + 15}\n"
    frame = clwitness.frame(imported(tmp_path, table))
    assert frame["queued"].dtype == dtype
    assert int(frame["queued"][0]) == base
    assert frame["queued"].isna().tolist() == [False, True]
    assert (frame["end"] - frame["start"]).tolist() == [3, 7]
    assert frame["host_enter"].isna().all()


def test_frame_keeps_every_digit_of_mixed_magnitudes(tmp_path):
    ends = [2**60 + 1, 2**63 + 5, 2**64 - 1]
    table = "start,end\n" + "".join(f"{2**60},{end}\n" for end in ends)
    assert [int(end) for end in clwitness.frame(imported(tmp_path, table))["end"]] == ends


@pytest.mark.parametrize("read", [clwitness.check, clwitness.frame])
def test_bad_input_raises_the_programs_message(tmp_path, monkeypatch, read):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "--help").write_text("not a trace")
    with pytest.raises(clwitness.Error, match="--help.*not a"):
        read("--help")
    with pytest.raises(clwitness.Error, match="no traces"):
        read([])
    monkeypatch.setenv("CLWITNESS_PROGRAM", "absent")
    with pytest.raises(clwitness.Error, match="cannot find the program absent"):
        read(tmp_path)


def test_record_after_importing_pyopencl_and_read_while_running(tmp_path):
    source = """
        import pyopencl
        recording = clwitness.record()
        context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices())
        queue = pyopencl.CommandQueue(context)
        buffer = pyopencl.Buffer(context, pyopencl.mem_flags.READ_WRITE, 64)
        for _ in range(2):
            for _ in range(30):
                pyopencl.enqueue_copy(queue, buffer, bytes(64), is_blocking=False).wait()
            result = clwitness.check(recording)
            print(result.verdict, result.commands.timed, len(list(clwitness.rows(recording))))
    """
    assert python(tmp_path, source, driver("pocl", tmp_path)).stdout == "clean 30 30\nclean 60 60\n"


def test_recording_has_children_but_not_earlier_runs(tmp_path):
    source = f"""
        import os, subprocess
        recording = clwitness.record("traces")
        os.chdir("/")
        use_opencl()
        subprocess.run([{str(BUILD / "examples/saxpy")!r}], check=True, capture_output=True)
        assert clwitness.record(recording.directory) is recording
        print(len(recording.files), clwitness.check(recording).commands.enqueued)
    """
    trace(tmp_path, "constants")
    assert python(tmp_path, source).stdout == "2 73\n"


SHORT_KERNELS = """
    import pyopencl as cl
    recording = clwitness.record("traces", calibrate={calibrate})
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    kernel = cl.Program(context, "kernel void brief() {{}}").build().brief
    for _ in range(2):
        for _ in range(20):
            kernel(queue, (1,), None).wait()
        result = clwitness.check(recording)
        made = [file.stat().st_mtime_ns for file in recording.directory.glob("*.calibration")]
        print(result.commands.enqueued, result.durations[0].state, *made)
"""


def test_a_running_recording_is_calibrated_once(tmp_path):
    # Kernels this short fit their waits at any scale, so only known work shows the fault.
    env = driver("sim", tmp_path, "stretch=0.1") | CALIBRATE
    printed = python(tmp_path, SHORT_KERNELS.format(calibrate=True), env).stdout
    _, _, made, *_ = printed.split()
    assert printed == f"20 wrong {made}\n40 wrong {made}\n"
    assert len(list(tmp_path.glob("traces/*.clwt"))) == 1


def test_calibration_can_be_left_out(tmp_path):
    env = driver("sim", tmp_path, "stretch=0.1") | CALIBRATE
    printed = python(tmp_path, SHORT_KERNELS.format(calibrate=False), env).stdout
    assert printed == "20 unconfirmed\n40 unconfirmed\n"


def test_sample_reaches_the_layer(tmp_path):
    python(tmp_path, "clwitness.record('traces', sample=0); use_opencl()")
    commands = check(tmp_path / "traces")["commands"]
    assert (commands["enqueued"], commands["untimed"]) == (20, 20)


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("use_opencl(0); clwitness.record()", "TooLateError: too late"),
        ("clwitness.record(); use_opencl(); clwitness.record('other')", "TooLateError"),
        ("clwitness.record(); use_opencl(); clwitness.record(sample=8)", "TooLateError"),
        ("clwitness.check(clwitness.record())", "nothing has been recorded"),
        ("clwitness.record(sample=-1)", "ValueError"),
    ],
)
def test_misuse_is_named(tmp_path, source, error):
    assert error in python(tmp_path, source, status=1).stderr


def run_suite(tmp_path, script, *options, test="pass", status):
    """The suite uses OpenCL in its conftest.py, which is as early as a suite can."""
    (tmp_path / "tmp").mkdir()
    (tmp_path / "conftest.py").write_text(USE_OPENCL + "use_opencl()\n")
    (tmp_path / "test_suite.py").write_text(f"def test_benchmark(): {test}\n")
    env = PACKAGE | driver("sim", tmp_path, script) | {"TMPDIR": tmp_path / "tmp"}
    env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = 1
    command = (sys.executable, "-B", "-m", "pytest", "-p", "clwitness.pytest_plugin", *options)
    return run(*command, env=env, cwd=tmp_path, status=status).stdout


@pytest.mark.parametrize(
    ("script", "options", "status", "traces_left"),
    [
        ("", ["--clwitness"], 0, 0),
        ("", ["--clwitness", "--clwitness-output=kept"], 0, 1),
        ("constants", [], 0, 0),
        ("constants", ["--clwitness"], 1, 1),
        ("constants", ["--clwitness", "--clwitness-ignore=counter-placeholder"], 0, 0),
    ],
)
def test_pytest_option(tmp_path, script, options, status, traces_left):
    output = run_suite(tmp_path, script, *options, status=status)
    assert "1 passed" in output
    assert ("FAILED by --clwitness" in output) == (status == 1)
    assert len(list(tmp_path.rglob("*.clwt"))) == traces_left


@pytest.mark.parametrize(("level", "status"), [("proven", 0), ("suspect", 1)])
def test_suspect_finding_fails_only_on_request(tmp_path, level, status):
    suspect = imported(tmp_path, (DATA / "tables/zero-copy-write-pending.csv").read_text())
    test = f"import shutil; shutil.copy({str(suspect)!r}, 'kept')"
    options = ("--clwitness", "--clwitness-output=kept", f"--clwitness-fail-on={level}")
    assert "wait-billed-as-work" in run_suite(tmp_path, "", *options, test=test, status=status)


def test_baseline_fails_the_tests_that_became_slower(tmp_path):
    def suite(name, script, *options, status):
        (tmp_path / name).mkdir()
        tests = "write(1)\ndef test_longer(): write(2)\n" + WRITE
        return run_suite(tmp_path / name, script, *options, test=tests, status=status)

    suite("before", "", "--clwitness", f"--clwitness-output={tmp_path}/base", status=0)
    baseline = f"--clwitness-baseline={tmp_path}/base"
    output = suite("after", "slow=5 types=write from=9", baseline, status=1)
    assert "1 failed, 1 passed" in output
    assert "FAILED test_suite.py::test_longer" in output
    assert "5.00 times the baseline's" in output


def test_diff_displays_and_frame_takes_a_report(tmp_path):
    before, after = (DATA / "compare/small-regression" / side for side in ("before", "after"))
    result = clwitness.diff(before, sorted(after.iterdir()), threshold=3)
    assert (result.json["b"]["runs"], result.json["threshold_percent"]) == (3, 3)
    assert "B is slower" in result._repr_html_()
    report = clwitness.report(trace(tmp_path), start="0s", end="1000s")
    assert len(clwitness.frame(report)) == 53
    assert list(clwitness.rows(clwitness.report(tmp_path / "traces", start="1000s"))) == []


def test_on_macos_the_recording_is_that_of_run(tmp_path):
    source = """
        import sys
        use_opencl(5)
        sys.platform = "darwin"
        print(clwitness.check(clwitness.record("elsewhere", call_sites=True)).commands.enqueued)
        clwitness.record(serialize=True)
    """
    env = {"OPENCL_LAYERS": LAYER, "CLWITNESS_OUTPUT": tmp_path, "CLWITNESS_RUN": "0123abcd"}
    result = python(tmp_path, source, env, status=1)
    assert result.stdout == "5\n"
    assert "give --serialize to `clwitness run`" in result.stderr


def test_clean_driver_does_not_hide_a_failed_test(tmp_path):
    assert "1 failed" in run_suite(tmp_path, "", "--clwitness", test="assert False", status=1)


def test_an_unknown_rule_is_refused_before_any_test_runs(tmp_path):
    output = run_suite(tmp_path, "", "--clwitness", "--clwitness-ignore=no-such-rule", status=4)
    assert "passed" not in output


def test_recording_into_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(clwitness.Error, match="not a directory"):
        clwitness.record(tmp_path / "file")
