"""Traces of format 1 stay readable, and what a later minor version may add is skipped.

tests/data/format-1/workload.clwt must never be recorded again. It holds two threads on the
simulated driver, with `zero types=barrier unwritten types=marker only=2 counters=submit`.
commands.csv beside it was decoded from the schema's comments, without the reader.

Nor must those of format-1.1: `regions` under --repair and --serialize with `zero types=marker`, and
1,000 kernels of 2 ms in a ring, under --repair with `rate=3/125`. The profile is for that driver.

Nor that of format-1.2: 10,000 kernels of 22 us under a budget, with `gpu-costs`, calibrated.
"""

import csv
import io

import pytest
from harness import DATA, PROGRAMS, accusations, check, clwitness, driver, record
from trace_format import HEADER, RECORD, field, parse, sealed, varint

FORMAT_1 = DATA / "format-1"
TRACE = FORMAT_1 / "workload.clwt"


def exported(trace):
    return list(csv.DictReader(io.StringIO(clwitness("export", "--format", "csv", trace).stdout)))


def test_commands_of_format_1():
    expected = list(csv.DictReader((FORMAT_1 / "commands.csv").read_text().splitlines()))

    assert [{column: row[column] for column in expected[0]} for row in exported(TRACE)] == expected


def test_verdict_on_format_1():
    report = check(TRACE)

    counts = {"enqueued": 38, "timed": 36, "untimed": 0, "failed": 2, "pending": 0, "lost": 0}
    assert report["commands"] == counts
    assert (report["complete"], report["damaged"], report["programs"]) == (
        True,
        False,
        ["workload"],
    )
    (device,) = report["devices"]
    described = [device[key] for key in ("name", "platform", "driver", "version", "resolution_ns")]
    assert described == ["first", "Simulated platform", "1.0", "OpenCL 3.0 simulated", 1]
    assert {(one["rule"], *one["command_types"], one["count"]) for one in accusations(report)} == {
        ("counter-placeholder", "CL_COMMAND_BARRIER", 2),
        ("counter-unavailable", "CL_COMMAND_MARKER", 1),
    }


UNKNOWN_FIELDS = {
    "varint": varint(1000 << 3) + varint(2**63),
    "fixed64": varint(1001 << 3 | 1) + bytes(8),
    "bytes": field(1002, b"\xff" * 300),
    "fixed32": varint(1003 << 3 | 5) + bytes(4),
}


def with_unknown_fields(unknown):
    """The trace with `unknown` in every message, and with records of an unknown kind."""
    trace = parse(TRACE.read_bytes())
    trace.header.minor_version = 9
    trace.header.file_size = 0
    parts = [field(HEADER, trace.header.SerializeToString() + unknown), unknown]
    for chunk in trace.chunks:
        records = field(RECORD, field(99, b"a new kind")) + unknown
        for one in chunk.records:
            getattr(one, one.WhichOneof("body")).MergeFromString(unknown)
            records += field(RECORD, unknown + one.SerializeToString())
        chunk.ClearField("records")
        chunk.ClearField("free")
        parts += [sealed(chunk, unknown + records), unknown]
    return b"".join(parts)


@pytest.mark.parametrize("wire_type", UNKNOWN_FIELDS)
def test_unknown_fields_are_skipped(tmp_path, wire_type):
    later = tmp_path / "later.clwt"
    later.write_bytes(with_unknown_fields(UNKNOWN_FIELDS[wire_type]))

    assert exported(later) == exported(TRACE)
    report, original = check(later), check(TRACE)
    for key in ("verdict", "commands", "devices", "complete", "damaged"):
        assert report[key] == original[key]


def test_regions_and_isolation_of_format_1_1():
    rows = exported(DATA / "format-1.1/regions.clwt")
    step = [("step", "isolated"), ("step/solve", "measured"), ("", "isolated")]

    assert [(row["region"], row["basis"]) for row in rows] == [*step * 3, ("", "isolated")]


def test_ring_and_repair_of_format_1_1():
    report = check(DATA / "format-1.1/ring.clwt")

    assert (report["commands"]["timed"], report["commands"]["lost"]) == (339, 661)
    assert (report["damaged"], report["repaired"]) == (False, True)
    (row,) = report["durations"]
    assert (row["state"], row["total_ns"], row["repaired"]) == ("corrected", 678_678_000, 339)


def test_repair_profile_of_the_first_format(tmp_path):
    env = driver("sim", tmp_path, "rate=3/125")
    env |= {"CLWITNESS_REPAIR": DATA / "format-1.1/wrong-unit.repair"}
    output = record(tmp_path / "traces", PROGRAMS / "between_markers", 5_000_000, env=env).stdout

    assert int(output.split()[2]) == pytest.approx(5_000_000, rel=0.01)


def test_budget_and_calibration_of_format_1_2():
    (row,) = check(DATA / "format-1.2/budget.clwt")["durations"]

    assert (row["count"], row["timed"], row["state"]) == (10_000, 128, "calibrated")
    assert row["net_total_ns"] == pytest.approx(220_000_000, abs=row["net_error_ns"])


@pytest.mark.parametrize(
    ("name", "verdict", "timed"),
    [("windows-intel-2026.2", "faulty", 31), ("aarch64-pocl-3.1", "clean", 53)],
)
def test_trace_from_another_system(name, verdict, timed):
    report = check(DATA / f"runs/{name}.clwt")

    assert (report["verdict"], report["commands"]["timed"]) == (verdict, timed)
    assert report["complete"]
