"""Timing tables for the tests of import, export and diff."""

import csv
import io
import json

from harness import DATA, accusations, check, clwitness

HOST_TIMES = ["host_enter", "host_return", "host_done"]
COUNTERS = ["queued", "submit", "start", "end", "complete"]
TIMES = HOST_TIMES + COUNTERS
# Nanoseconds since 1970, as NVIDIA's counters are: far past what a double holds exactly.
WALL_CLOCK_EPOCH = 1_798_189_235_383_733_921

HOSTILE_NAMES = [
    "=cmd|' /C calc'!A0",
    "+1",
    "-1",
    "@SUM(A1)",
    "'=guarded",
    "'plain",
    " padded ",
    'a "quoted", b; c',
    "two\nlines\r\nor three",
    "\ttab",
    "</script><b>",
    "back\\slash",
    "\x1b[31mred",
    "line\u2028separator",
    "größe \U0001f680",
]


def known_table(name):
    return DATA / "tables" / f"{name}.csv"


def parse(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def known_rows(name):
    return parse(known_table(name).read_text())


def honest_rows(durations, name="step", device="GPU", epoch=WALL_CLOCK_EPOCH, start=5_000_000_017):
    """One kernel for each duration, each awaited before the next, with a little jitter."""
    rows = []
    for index, duration in enumerate(durations):
        queued = epoch + start + 4_001 + index * 37 % 900
        rows.append(
            {
                "device": device,
                "queue": "q0",
                "command": "NDRANGE_KERNEL",
                "name": name,
                "resolution": 1,
                "host_enter": start,
                "host_return": start + 12_007,
                "host_done": start + duration + 50_021,
                "queued": queued,
                "submit": queued + 3_003,
                "start": queued + 20_011,
                "end": queued + 20_011 + duration,
                "complete": queued + 20_014 + duration,
            }
        )
        start += duration + 1_000_003
    return rows


def mapped(rows, columns, change):
    """The rows, with `change` applied to each number in `columns`."""
    return [
        row | {column: change(int(row[column])) for column in columns if row[column] != ""}
        for row in rows
    ]


def as_text(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **({"lineterminator": "\r\n"} | dialect))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def save(path, table):
    """Writes rows, text or bytes to a file."""
    table = as_text(table) if isinstance(table, list) else table
    path.write_bytes(table.encode() if isinstance(table, str) else table)
    return path


def imported(directory, table, *options, name="table"):
    """The trace made of rows, text or bytes."""
    trace = directory / f"{name}.clwt"
    clwitness("import", save(directory / f"{name}.csv", table), "-o", trace, *options)
    return trace


def exported_rows(*traces):
    lines = clwitness("export", "--format", "jsonl", *traces).stdout.splitlines()
    return [json.loads(line) for line in lines]


def round_trip(directory, *traces):
    table, trace = directory / "exported.csv", directory / "again.clwt"
    clwitness("export", "--format", "csv", "-o", table, *traces)
    clwitness("import", table, "-o", trace)
    return trace


def accused(*traces):
    """What the traces' drivers are accused of, and on which commands."""
    findings = accusations(check(*traces))
    return sorted((f["rule"], f["level"], sorted(f["command_types"])) for f in findings)
