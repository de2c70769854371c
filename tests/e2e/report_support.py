"""What the tests of `clwitness report` share."""

import csv
import json
import re
import sys

from harness import DATA, PROGRAMS, ROOT, clwitness, driver, record

MS = 1_000_000
HOSTILE_NAMES = [
    '</script><img src=x onerror="document.title=1">',
    "<!--<script> {{data}} @SCRIPT@ \\u003c",
    '=cmd|"quoted" & `ticks` {0} %s',
    "\x1b[31mred\x07\u202egnp",
]


def report(*traces):
    return json.loads(clwitness("report", "--format", "json", *traces).stdout)


def plain_text(*traces):
    """The text report, with its lines joined."""
    return re.sub(r"\s+", " ", clwitness("report", "--all", *traces).stdout)


def answers(section, topic):
    return [answer["text"] for answer in section["answers"] if answer["topic"] == topic]


def one(rows, **fields):
    """The only row that has these fields."""
    (row,) = (row for row in rows if fields.items() <= row.items())
    return row


def simulate(tmp_path, script, *arguments, env=None, **options):
    """Traces the workload on the simulated driver, whose kernels last 2 us plus --spin ns."""
    traces = tmp_path / "traces"
    env = driver("sim", tmp_path, script) | (env or {})
    record(traces, PROGRAMS / "workload", *arguments, env=env, **options)
    return traces


def example(tmp_path, name, driver_name, script=""):
    traces = tmp_path / "traces"
    program = ROOT / "examples" / f"{name}.py"
    env = driver(driver_name, tmp_path, script) | {"PYOPENCL_NO_CACHE": 1}
    record(traces, sys.executable, "-B", program, env=env)
    return traces


def import_table(tmp_path, table):
    """Imports a file of tests/data/tables, or a list of rows."""
    if isinstance(table, str):
        source = DATA / "tables" / f"{table}.csv"
    else:
        source = tmp_path / "table.csv"
        with source.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, table[0].keys())
            writer.writeheader()
            writer.writerows(table)
    trace = tmp_path / f"{source.stem}.clwt"
    clwitness("import", source, "-o", trace)
    return trace


def hostile_trace(tmp_path):
    """Every name is hostile, and the last command has a finding whose witness passes 2^63."""
    rows = []
    for index, name in enumerate(HOSTILE_NAMES * 3):
        host = 10**9 + index * 10 * MS + index * 137
        device = 2**64 - 10**12 + host + 1
        rows.append(
            {"device": HOSTILE_NAMES[0], "queue": HOSTILE_NAMES[1], "command": "NDRANGE_KERNEL"}
            | {"name": name, "host_enter": host, "host_return": host + 9001}
            | {"host_done": host + 5 * MS + 3, "queued": device + 4002, "submit": device + 5004}
            | {"start": device + 20_006, "end": device + (index % 4 + 1) * MS + 20_006}
        )
    rows[-1]["end"] += 800 * MS
    return import_table(tmp_path, rows), rows
