"""Unmodified SYCL programs on real runtimes: DPC++ 2025 from conda-forge, and 2026 under dpctl.

CLWITNESS_TEST_SYCL names the conda environment, and CLWITNESS_TEST_DPCTL the virtual environment.
The backends are Intel's CPU runtime, and the real Level Zero adapters over a simulated driver.
"""

import json
import re
import textwrap

import pytest
from harness import (
    BUILD,
    LAYER,
    ROOT,
    accusations,
    check,
    clwitness,
    driver,
    optional_path,
    run,
)
from trace_format import parse

SOURCES = ROOT / "tests/sycl"
LIBRARIES = BUILD / "tests/lib"
KERNEL = "NDRANGE_KERNEL"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    prefix = optional_path("CLWITNESS_TEST_SYCL")
    binary = tmp_path_factory.mktemp("sycl") / "program"
    compiler = ("micromamba", "run", "-p", prefix, "icpx", "-fsycl", "-pthread", "-O1")
    lines = ("-Xarch_host", "-g1")
    run(*compiler, *lines, SOURCES / "program.cpp", "-o", binary, f"-Wl,-rpath,{prefix}/lib")
    return binary


def backend(name):
    """The environment that selects opencl, level-zero or level-zero-2, the newer adapter."""
    prefix = optional_path("CLWITNESS_TEST_SYCL")
    env = {"OCL_ICD_VENDORS": f"{prefix}/etc/OpenCL/vendors/", "LD_LIBRARY_PATH": prefix / "lib"}
    return env | ({"ONEAPI_DEVICE_SELECTOR": "opencl:cpu"} if name == "opencl" else on_sim(name))


def on_sim(name):
    if not (LIBRARIES / "liblevel_zero_sim.so").exists():
        pytest.skip("Level Zero's headers are not installed")
    return {
        "ONEAPI_DEVICE_SELECTOR": "level_zero:*",
        "ZE_ENABLE_ALT_DRIVERS": LIBRARIES / "liblevel_zero_sim.so",
        "UR_LOADER_USE_LEVEL_ZERO_V2": int(name == "level-zero-2"),
    }


def dpctl(tmp_path):
    """The interpreter, and its environment."""
    prefix = optional_path("CLWITNESS_TEST_DPCTL")
    env = driver("intel", tmp_path)
    return prefix / "bin/python", env | {
        "LD_LIBRARY_PATH": f"{prefix}/lib:{env['LD_LIBRARY_PATH']}"
    }


def witness(tmp_path, *command, options=(), env):
    return clwitness("run", "-o", tmp_path / "traces", *options, "--", *command, env=env)


def rows(tmp_path):
    exported = clwitness("export", "--format", "jsonl", tmp_path / "traces").stdout
    return [json.loads(line) for line in exported.splitlines()]


def printed_times(result):
    """The submit, start and end that the program was given, for each event that it asked about."""
    return [tuple(map(int, m)) for m in re.findall(r"times \w+ (\d+) (\d+) (\d+)", result.stderr)]


def raw_kernel_durations(tmp_path):
    """END - START from each recorder's own records: the SYCL one's, and the OpenCL one's."""
    (trace,) = (tmp_path / "traces").glob("*.clwt")
    durations = {False: [], True: []}
    commands = {}
    for chunk in parse(trace.read_bytes()).chunks:
        shapes, index = {}, chunk.first_event
        for record in chunk.records:
            if record.HasField("shape"):
                shapes[record.shape.slot] = record.shape
            elif record.HasField("enqueue"):
                commands[chunk.writer, index] = shapes[record.enqueue.shape]
                index += 1
            elif record.HasField("completion"):
                reference = record.completion.event
                name = (reference >> 1 & 0xFFFF, reference >> 17)
                event = name if reference & 1 else (chunk.writer, index - (reference >> 1))
                commands["end", event] = record.completion.counters[3]
    for event, shape in commands.items():
        if event[0] != "end" and shape.kernel:
            durations[shape.outer_queue != 0].append(commands["end", event])
    return sorted(durations[False]), sorted(durations[True])


def findings(report, api):
    return {
        finding["rule"]: finding
        for finding in accusations(report)
        if report["devices"][finding["device"]]["api"] == api
    }


def assert_all_timed(report):
    commands = report["commands"]
    assert commands["timed"] == commands["enqueued"] > 0


SCENARIOS = [
    "usm",
    "usm in-order profiling",
    "buffers profiling",
    "barriers in-order profiling",
    "tags profiling",
    "host-tasks in-order profiling",
    "polling",
]


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("name", ["opencl", "level-zero", "level-zero-2"])
def test_program_is_recorded_and_cannot_tell(program, tmp_path, name, scenario):
    command = (program, *scenario.split())
    result = witness(tmp_path, *command, env=backend(name))
    assert result.stdout == run(*command, env=backend(name)).stdout
    assert "warning" not in result.stderr

    report = check(tmp_path / "traces")
    assert_all_timed(report)
    assert not findings(report, "sycl")
    apis = sorted(device["api"] for device in report["devices"])
    assert apis == (["opencl", "sycl"] if name == "opencl" else ["sycl"])
    exported = rows(tmp_path)
    assert len(exported) == report["commands"]["enqueued"]
    assert [row["command"] for row in exported].count(KERNEL) == 10

    # What the program was given is what is judged. A submit time in doubt is left out.
    recorded = {(row["start"], row["end"]): row["submit"] for row in exported}
    for submit, start, end in printed_times(result):
        doubtful = scenario.startswith("host-tasks") and recorded[start, end] is None
        assert doubtful or recorded[start, end] == submit
    assert len(printed_times(result)) == (10 if "profiling" in scenario else 0)
    if name == "opencl":
        above, beneath = raw_kernel_durations(tmp_path)
        assert above == beneath and len(above) == 10


@pytest.mark.parametrize("name", ["opencl", "level-zero"])
def test_threads_that_ask_for_no_events(program, tmp_path, name):
    witness(tmp_path, program, "threads", env=backend(name))
    report = check(tmp_path / "traces")
    assert report["commands"]["timed"] == report["commands"]["enqueued"] == 2000
    assert not accusations(report)


@pytest.mark.parametrize("option", ["--sample=0", "--budget=0"])
def test_nothing_is_added_on_request(program, tmp_path, option):
    witness(tmp_path, program, "threads", options=[option], env=backend("level-zero"))
    commands = check(tmp_path / "traces")["commands"]
    assert (commands["enqueued"], commands["timed"]) == (2000, 0)


@pytest.mark.parametrize("name", ["level-zero", "level-zero-2"])
def test_tags_need_no_profiling(program, tmp_path, name):
    result = witness(tmp_path, program, "tags", "in-order", env=backend(name))
    assert not check(tmp_path / "traces")["findings"]
    tags = [row for row in rows(tmp_path) if row["command"] == "MARKER"]
    assert [(tag["submit"], tag["start"], tag["end"]) for tag in tags] == printed_times(result)


def test_default_budget_keeps_counts_exact(program, tmp_path):
    witness(tmp_path, program, "cost", env=backend("opencl") | {"CLWITNESS_BUDGET": ""})
    report = check(tmp_path / "traces")
    (row,) = report["durations"]
    assert 0 < row["timed"] < row["count"] == report["commands"]["enqueued"] == 20_000
    assert not accusations(report)


@pytest.mark.parametrize("name", ["level-zero", "level-zero-2"])
def test_maps_of_an_integrated_gpu_are_not_judged(program, tmp_path, name):
    witness(tmp_path, program, "buffers", "profiling", env=with_fault(name, "integrated"))
    assert check(tmp_path / "traces")["verdict"] == "clean"
    timed = [row["command"] for row in rows(tmp_path) if row["outcome"] == "timed"]
    assert timed.count(KERNEL) == 10 and "MAP_BUFFER" not in timed


@pytest.mark.parametrize("name", ["level-zero", "level-zero-2"])
def test_stamps_of_32_bits_are_no_fault(program, tmp_path, name):
    witness(tmp_path, program, "idle", env=with_fault(name, "wrap"))
    report = check(tmp_path / "traces")
    assert not accusations(report)
    assert report["durations"][0]["total_ns"] == pytest.approx(20e6, abs=1000)


def test_budget_of_zero_leaves_barriers_free(program, tmp_path):
    command, env = (program, "barriers", "in-order"), with_fault("level-zero", "barriers")
    outputs = [
        run(*command, env=env),
        *(witness(tmp_path, *command, options=[f"--budget={n}"], env=env) for n in (0, 5)),
    ]
    bare, unforced, forced = (output.stdout.splitlines().count("barrier") for output in outputs)
    assert bare == unforced < forced


def with_fault(name, fault):
    if name != "opencl":
        return backend(name) | {"CLWITNESS_ZE_SIM": fault}
    layer = {"OPENCL_LAYERS": LIBRARIES / "libclock_layer.so", "CLWITNESS_CLOCK_FAULT": fault}
    return backend(name) | layer


@pytest.mark.parametrize(
    ("name", "origin"), [("opencl", "driver"), ("level-zero", "driver-or-runtime")]
)
@pytest.mark.parametrize(
    ("fault", "rule"),
    [("zero-timer", "counter-placeholder"), ("idle-stop", "clock-stops-when-idle")],
)
def test_fault_beneath_the_runtime_is_named(program, tmp_path, name, origin, fault, rule):
    result = witness(tmp_path, program, "idle", "profiling", env=with_fault(name, fault))
    assert ({submit for submit, _, _ in printed_times(result)} == {0}) == (fault == "zero-timer")
    finding = findings(check(tmp_path / "traces"), "sycl")[rule]
    assert (finding["level"], finding["origin"]) == ("proven", origin)


def test_fault_that_the_runtime_hides_is_not_the_programs(program, tmp_path):
    witness(tmp_path, program, "idle", "profiling", env=with_fault("opencl", "zero-submit"))
    report = check(tmp_path / "traces")
    assert list(findings(report, "opencl")) == ["counter-placeholder"]
    assert not findings(report, "sycl")
    assert report["program_readings"]["state"] in ("confirmed", "unconfirmed")


def test_call_sites_skip_the_runtime_and_its_headers(program, tmp_path):
    witness(tmp_path, program, "usm", options=["--call-sites"], env=backend("level-zero"))
    source = (SOURCES / "program.cpp").read_text().splitlines()
    line = next(n for n, text in enumerate(source, 1) if "parallel_for<Stir" in text)
    sites = {row["call_site"] for row in rows(tmp_path) if row["command"] == KERNEL}
    assert len(sites) == 1 and f"program.cpp:{line}" in sites.pop()


def test_kernel_names_are_readable(program, tmp_path):
    witness(tmp_path, program, "usm", env=backend("level-zero"))
    text = clwitness("report", tmp_path / "traces").stdout
    assert "Stir<unsigned" in text and "_ZTS" not in text


def test_recorder_can_be_left_out(program, tmp_path):
    witness(tmp_path, program, "usm", options=["--no-sycl"], env=backend("opencl"))
    assert [device["api"] for device in check(tmp_path / "traces")["devices"]] == ["opencl"]


@pytest.mark.parametrize("selector", ["*:*", "opencl:cpu"])
def test_dpctl_on_the_newer_runtime(tmp_path, selector):
    python, env = dpctl(tmp_path)
    env["ONEAPI_DEVICE_SELECTOR"] = selector
    command = (python, SOURCES / "script.py", "profiling")
    result = witness(tmp_path, *command, options=["--sycl", "--call-sites"], env=env)
    assert result.stdout == run(*command, env=env).stdout
    report = check(tmp_path / "traces")
    assert_all_timed(report)
    assert report["commands"]["enqueued"] == 13 and not findings(report, "sycl")
    kernels = [row for row in rows(tmp_path) if row["command"] == KERNEL]
    assert [(row["submit"], row["start"], row["end"]) for row in kernels] == printed_times(result)
    assert all("script.py:" in row["call_site"] for row in kernels)
    above, beneath = raw_kernel_durations(tmp_path)
    assert above == beneath


def test_call_of_another_release_is_passed_on_with_one_warning(tmp_path):
    """Neither announcement has arguments, so reading them would crash."""
    source = """
        import ctypes, dpctl
        queue = dpctl.SyclQueue()
        xpti = ctypes.CDLL("libxptifw.so")
        stream = xpti.xptiRegisterStream(b"ur.call") & 255
        for number, name in 2 * [(900, b"urEnqueueNovelty"), (901, b"urEnqueueUSMFill")]:
            call = (ctypes.c_char_p * 5)(number, name)
            for point in (28, 29):
                event = ctypes.create_string_buffer(256)
                xpti.xptiNotifySubscribers(stream, point, None, event, ctypes.c_uint64(1), call)
        queue.submit_barrier().wait()
    """
    python, env = dpctl(tmp_path)
    command = (python, "-c", textwrap.dedent(source))
    warnings = witness(tmp_path, *command, options=["--sycl"], env=env).stderr
    assert re.findall(r"(\w+) is passed on", warnings) == ["urEnqueueNovelty", "urEnqueueUSMFill"]
    assert_all_timed(check(tmp_path / "traces"))


def test_users_own_subscriber_still_sees_the_calls(program, tmp_path):
    collector = optional_path("CLWITNESS_TEST_SYCL") / "lib/libsycl_ur_trace_collector.so"
    env = backend("level-zero") | {"XPTI_SUBSCRIBERS": collector, "SYCL_TRACE_UR_ENABLE": 1}
    env["SYCL_TRACE_PRINT_FORMAT"] = "compact"
    result = witness(tmp_path, program, "usm", env=env)
    assert result.stdout.count("urEnqueueKernelLaunch") >= 10
    assert_all_timed(check(tmp_path / "traces"))


def variables(tmp_path, *options, env):
    printed = witness(tmp_path, "env", "-0", options=options, env=env).stdout
    return dict(entry.split("=", 1) for entry in printed.split("\0")[:-1])


def test_option_keeps_the_users_settings(tmp_path):
    own = {
        "XPTI_SUBSCRIBERS": "/mine.so,/old/libclwitness.so",
        "XPTI_FRAMEWORK_DISPATCHER": "/mine/libxptifw.so",
        "UR_ENABLE_LAYERS": "UR_LAYER_TRACING,UR_LAYER_LEAK_CHECKING",
    }
    given = variables(tmp_path, "--sycl", env=own)
    assert given["XPTI_SUBSCRIBERS"] == f"/mine.so,{LAYER}"
    assert given["XPTI_FRAMEWORK_DISPATCHER"] == "/mine/libxptifw.so"
    assert given["UR_ENABLE_LAYERS"] == "UR_LAYER_LEAK_CHECKING,UR_LAYER_TRACING"
    assert "XPTI_SUBSCRIBERS" not in variables(tmp_path, env={})
