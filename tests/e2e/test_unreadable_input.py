"""Input that is no trace, too new or past the limits is refused in one line, in little memory."""

import gzip
import os
import resource

import pytest
from harness import DATA, check, clwitness
from trace_format import RECORD, field, header, message, sealed

MEMORY_CAP = 512 << 20
KERNEL = 0x11F0


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def refusal(path, subcommand=("check",)):
    result = clwitness(*subcommand, path, status=2, preexec_fn=cap_memory)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert str(path) in line
    return line


def chunk(*records, more=b"", **preamble):
    return sealed(message("Chunk", records=records, **preamble), more)


def record_field(**body):
    return field(RECORD, message("Record", **body).SerializeToString())


def written(tmp_path, data):
    trace = tmp_path / "input.clwt"
    trace.write_bytes(data)
    return trace


@pytest.mark.parametrize(
    "subcommand", [("check",), ("report",), ("export", "--format", "perfetto")]
)
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(b"", "empty", id="empty"),
        pytest.param(b"start,end\n1,2\n", "clwitness import", id="table"),
        pytest.param(bytes(8192), "not a clwitness trace", id="zeros"),
        pytest.param(gzip.compress(header()), "not a clwitness trace", id="gzip"),
        pytest.param(field(1, field(1, b"another format")), "not a clwitness trace", id="protobuf"),
        pytest.param(header()[:-1], "cut", id="cut header"),
        pytest.param(header(major_version=2, minor_version=3), "version 2.3", id="newer"),
    ],
)
def test_file_that_is_no_readable_trace(tmp_path, subcommand, data, cause):
    assert cause in refusal(written(tmp_path, data), subcommand)


def test_path_that_holds_no_trace(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    assert "No such file" in refusal(tmp_path / "missing.clwt")
    assert "no *.clwt file" in refusal(tmp_path)
    assert "not a regular file" in refusal(tmp_path / "pipe")


def test_bad_file_among_good_ones_is_named(tmp_path):
    bad = written(tmp_path, b"not a trace")

    assert "not a clwitness trace" in refusal(bad, ("check", DATA / "format-1"))


def test_header_alone_is_inconclusive(tmp_path):
    report = check(written(tmp_path, header()))

    assert (report["verdict"], report["commands"]["enqueued"]) == ("inconclusive", 0)


def many_slots_at_once():
    records = [{"shape": {"slot": 4095}}, {"time_delta": 10, "call": {}}]
    return b"".join(chunk(*records, writer=writer) for writer in range(64))


def many_large_records_at_once():
    call = field(RECORD, b"\x08\x01" + field(4, field(6, bytes(2_000_000))))  # 1 ns later, a call
    return b"".join(chunk(more=call, writer=writer) for writer in range(24))


PAST_THE_LIMITS = {
    "writers": lambda: chunk(writer=1 << 16),
    "chunks": lambda: chunk() * (2**20 + 1),
    "top-level fields": lambda: b"\x7a\x00" * (2**22 + 1),
    "events of one writer": lambda: chunk(first_event=2**64 - 1),
    "nanoseconds between host times": lambda: chunk({"time_delta": 2**63, "call": {}}),
    "nanoseconds in one call": lambda: chunk({"call": {"duration": 2**64 - 1}}),
}


@pytest.mark.parametrize("limit", PAST_THE_LIMITS)
def test_input_past_a_limit_is_refused_by_name(tmp_path, limit):
    line = refusal(written(tmp_path, header() + PAST_THE_LIMITS[limit]()))

    assert "limit" in line
    assert limit in line


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: chunk({"kernel": {"slot": 2**32 - 1}}), id="last slot"),
        many_slots_at_once,
        many_large_records_at_once,
    ],
)
def test_slots_and_records_take_memory_only_by_their_size(tmp_path, make):
    clwitness("check", written(tmp_path, header() + make()), status=3, preexec_fn=cap_memory)


DEVICE_AND_QUEUE = [{"device": {"id": 1}}, {"queue": {"id": 1, "device": 1, "profiling": 1}}]
SHAPE = {"command_type": KERNEL, "queue": 1, "event": 1, "kernel": 1}


def repeated_in_chunks(body, enqueues_in_body, bodies_in_chunk, chunks, first=()):
    return b"".join(
        chunk(
            *DEVICE_AND_QUEUE,
            *first,
            more=body * bodies_in_chunk,
            sequence=sequence,
            first_event=sequence * bodies_in_chunk * enqueues_in_body,
        )
        for sequence in range(chunks)
    )


def pending_commands_with_large_shapes():
    memory = [{"image_size": [1, 1, 1]}] * 8
    body = record_field(shape=SHAPE | {"memory": memory}) + record_field(enqueue={})
    return repeated_in_chunks(
        body, 1, 20_000, 10, [{"kernel": {"slot": 1, "name": b"\xff" * 1024}}]
    )


def long_wait_lists():
    body = record_field(enqueue={"wait_list": [2] * 2000})
    return repeated_in_chunks(body, 1, 1000, 4, [{"shape": SHAPE}])


def user_events_without_end():
    return repeated_in_chunks(record_field(call={"kind": 5}), 1, 200_000, 2)


def a_command_type_for_each_command():
    rows = [
        {"queue": 1, "command_type": kind, "start": kind, "end": kind} for kind in range(1, 90_000)
    ]
    return chunk(*DEVICE_AND_QUEUE, *({"table_row": row} for row in rows))


@pytest.mark.parametrize(
    "make",
    [
        pending_commands_with_large_shapes,
        long_wait_lists,
        user_events_without_end,
        a_command_type_for_each_command,
    ],
)
def test_greedy_input_stays_under_the_memory_cap(tmp_path, make):
    trace = written(tmp_path, header() + make())
    result = clwitness("check", trace, status=None, preexec_fn=cap_memory)

    assert result.returncode in (0, 1, 3) or "limit" in result.stderr, result.stderr
