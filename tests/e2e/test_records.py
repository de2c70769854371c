"""The library as a binary, and what it writes, against the schema."""

import json
import os
import re
import sys
import time

import pytest
from harness import LAYER, PROGRAMS, ROOT, driver, record, run
from recordings import NO_WORK, commands, function_names, only_trace, records, schema

WORKLOAD = PROGRAMS / "workload"


def on_simulator(tmp_path, script, *steps, env=None):
    env = driver("sim", tmp_path, script) | (env or {})
    record(tmp_path / "out", WORKLOAD, "--spin=1000", *steps, env=env)
    return only_trace(tmp_path / "out")


def test_library_exports_only_its_entry_points():
    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", LAYER).stdout
    assert set(symbols.split()) == {
        "clwitness_mark_region",
        "xptiTraceInit",
        "xptiTraceFinish",
        "clGetLayerInfo",
        "clInitLayer",
        "clInitLayerWithProperties",
        "clDeinitLayer",
        "clGetExtensionFunctionAddress",
    }


def test_library_needs_only_libc_and_stays_loaded():
    dynamic = run("readelf", "--dynamic", LAYER).stdout
    needed = {name for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic) if name[:3] != "ld-"}
    assert needed == {"libc.so.6"}
    assert "NODELETE" in dynamic
    assert "STATIC_TLS" not in dynamic


def test_field_numbers_are_the_schemas():
    messages = dict(schema().DESCRIPTOR.message_types_by_name)
    for outer in ("Process", "ClockSnapshot"):
        messages |= messages[outer].nested_types_by_name
    source = (ROOT / "layer/core/fields.h").read_text()
    structs = dict(re.findall(r"struct (\w+) \{\s*enum \{(.*?)\}", source, re.DOTALL))
    assert {"Record", "Shape", "Enqueue", "Completion"} <= set(structs) <= set(messages)
    for name, body in structs.items():
        theirs = {
            (field.name.title().replace("_", ""), str(field.number))
            for field in messages[name].fields
        }
        assert set(re.findall(r"k(\w+) = (\d+)", body)) <= theirs, name


def test_every_enqueue_function_keeps_its_arguments_and_is_described(tmp_path):
    program = ROOT / "tests/programs/every_enqueue.py"
    result = run(sys.executable, program, LAYER, NO_WORK, env={"CLWITNESS_OUTPUT": tmp_path})
    trace = only_trace(tmp_path)
    names = function_names(trace)
    described = [
        {
            "function": names[shape.function],
            "blocking": shape.blocking,
            "bytes": shape.bytes,
            "flags": shape.flags,
            "region": list(shape.region),
            "global_size": list(shape.global_size),
            "local_size": list(shape.local_size),
            "kernel": kernel,
            "memory": [memory.size for memory in shape.memory],
            "waits": sum(reference != 0 for reference in enqueue.wait_list),
            "timed": shape.event in (shape.EVENT_ADDED, shape.EVENT_PROGRAM),
            "host_clock_counters": shape.host_clock_counters,
        }
        for enqueue, shape, kernel in commands(trace)
    ]
    expected = json.loads(result.stdout)
    assert described[1:] == expected
    assert {name for name in names.values() if name.startswith("clEnqueue")} == {
        command["function"] for command in expected
    }
    assert len(records(trace, "completion")) == sum(command["timed"] for command in described)
    assert all(shape.queue == 1 and shape.command_type for _, shape, _ in commands(trace))

    objects = {m.id: m for _, shape, _ in commands(trace) for m in shape.memory}
    assert [
        (id, m.flags, m.image_type, list(m.image_size), m.image_pixel_bytes)
        for id, m in sorted(objects.items())
    ] == [(1, 1, 0, [], 0), (2, 1, 0x10F1, [64, 32, 0], 16)]


@pytest.mark.sanitize
def test_every_kind_of_record_parses_with_its_values(tmp_path):
    env = {"PMI_RANK": "0", "CLWITNESS_SAMPLE": "2"}
    steps = ("mixed", "cancel", "poll", "read-times", "timer")
    before = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW), time.time_ns()
    trace = on_simulator(tmp_path, "name=Chip resolution=7 follow=raw epoch=0", *steps, env=env)
    after = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW), time.time_ns()

    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size
    header = trace.header
    assert (header.magic, header.major_version) == ("clwitness trace", 1)
    assert header.ending == schema().ENDING_CLOSED

    (process,) = records(trace, "process")
    assert trace.chunks[0].records[0].HasField("process")
    assert (process.source, process.program) == (process.SOURCE_LAYER, b"workload")
    assert (process.parent_pid, process.host.decode()) == (os.getpid(), os.uname().nodename)
    assert process.HasField("rank") and (process.rank, process.sample) == (0, 2)
    assert process.loader.startswith(b"libOpenCL") and process.system.startswith(b"Linux")
    assert (process.pid, b"workload") in {(t.id, t.name) for t in records(trace, "thread")}

    (device,) = records(trace, "device")
    assert (device.id, device.name, device.timer_resolution) == (1, b"Chip", 7)
    assert device.version.startswith(b"OpenCL 3.0")
    queues = records(trace, "queue")
    assert {(q.device, q.properties, q.profiling) for q in queues} == {
        (1, 0, queues[0].PROFILING_FORCED),
        (1, 1, queues[0].PROFILING_FORCED),
    }

    snapshots = records(trace, "clock_snapshot")
    assert len(snapshots) >= 2
    assert all(before[1] < snapshot.realtime < after[1] for snapshot in snapshots)
    samples = records(trace, "timer_sample")
    assert len(samples) > 12
    assert all(before[0] < sample.device_time < after[0] for sample in samples)

    calls = records(trace, "call")
    assert {call.kind for call in calls} >= set(range(calls[0].KIND_BUILD + 1))
    assert {call.status for call in calls if call.kind == call.KIND_SET_USER_EVENT} > {0}
    queries = records(trace, "profiling_query")
    assert {(query.result, query.HasField("value")) for query in queries} == {(-7, False)}
    assert any(done.status < 0 and not done.counters for done in records(trace, "completion"))


@pytest.mark.sanitize
@pytest.mark.parametrize("steps", [["mixed", "poll", "callback"], ["--threads=3", "random"]])
def test_a_completion_is_never_earlier_than_the_commands_end(tmp_path, steps):
    trace = on_simulator(tmp_path, "follow=raw epoch=0 late-status=100us every=3", *steps)
    checked = 0
    for chunk in trace.chunks:
        now, queued = chunk.start_time, 0
        for entry in chunk.records:
            now += entry.time_delta
            if counters := entry.completion.counters:
                queued += counters[0]
                assert chunk.start_time - 10**11 < queued + sum(counters[1:]) <= now
                checked += 1
    assert checked > 100


@pytest.mark.parametrize(
    ("script", "counters", "results", "unwritten"),
    [
        ("constants", [0, 1, 1, 1, 0], [], 0),
        ("constants unwritten counters=submit", [0, 0, 2, 1, 0], [], 2),
        ("constants query-error=-5 counters=end", [0, 1, 1, 0, 1], [0, 0, 0, -5, 0], 0),
        ("constants version=1.2", [0, 1, 1, 1], [], 0),
    ],
)
def test_zero_failed_unwritten_and_absent_counters_differ(
    tmp_path, script, counters, results, unwritten
):
    (done,) = records(on_simulator(tmp_path, script, "--rounds=1", "kernel"), "completion")[-1:]
    assert (done.counters, done.results, done.unwritten) == (counters, results, unwritten)


def test_a_spin_on_the_status_takes_a_few_records(tmp_path):
    trace = on_simulator(tmp_path, "kernel-base=300ms", "--rounds=1", "poll")
    polls = [call for call in records(trace, "call") if call.kind == call.KIND_POLL]
    # Each new status, and one for every 50 ms, so that a hang shows.
    assert len(polls) <= 4 + sum(poll.duration for poll in polls) // 50_000_000
    assert polls[-1].status == 0
    assert sum(poll.repeats for poll in polls) > 0
    assert len(records(trace, "clock_snapshot")) >= 3


def test_no_timer_is_called_where_the_platform_has_none(tmp_path):
    assert not records(on_simulator(tmp_path, "no-timer", "kernel"), "timer_sample")


def test_a_small_program_leaves_a_small_file(tmp_path):
    on_simulator(tmp_path, "", "--rounds=1", "kernel")
    (path,) = (tmp_path / "out").iterdir()
    assert path.stat().st_size <= 6 * os.sysconf("SC_PAGE_SIZE")


def test_a_context_made_from_a_type_is_recorded(tmp_path):
    program = (
        "from ctypes import *\n"
        "create = CDLL('libOpenCL.so.1').clCreateContextFromType\n"
        "create(None, c_uint64(0xFFFFFFFF), None, None, None)"
    )
    record(tmp_path / "out", sys.executable, "-c", program, env=driver("sim", tmp_path, ""))
    trace = only_trace(tmp_path / "out")
    (call,) = records(trace, "call")
    assert function_names(trace)[call.function] == "clCreateContextFromType"
    assert call.kind == call.KIND_SETUP
