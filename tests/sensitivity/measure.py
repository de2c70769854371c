"""Measures the smallest fault that `clwitness check` proves, by length of run.

Records the workload once on an honest driver, which the usual OCL_ICD_* variables select. Then
writes faults of many sizes into the first seconds of its exported table, imports and checks each
table, and bisects for the smallest size caught. Prints Markdown.
"""

import argparse
import csv
import functools
import io
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections import namedtuple
from pathlib import Path

COUNTERS = ("queued", "submit", "start", "end", "complete")
HOST_TIMES = ("host_enter", "host_return", "host_done")
LENGTHS_S = (0.1, 1, 10, 60)
PRECISION = 1.05
ACCUSING = ("proven", "suspect")


def host_window(row):
    return row["host_done"] - row["host_enter"]


def moved(row, counters, amount):
    return row | {counter: row[counter] + round(amount) for counter in counters if counter in row}


def wrong_rate(rows, error):
    origin = rows[0]["queued"]
    return [
        row | {c: row[c] + round((row[c] - origin) * error) for c in COUNTERS if c in row}
        for row in rows
    ]


def step(rows, size):
    middle = len(rows) // 2
    return rows[:middle] + [moved(row, COUNTERS, size) for row in rows[middle:]]


def one_inflated(rows, size):
    """Hits the command whose host window is the median."""
    typical = sorted(rows, key=host_window)[len(rows) // 2]
    return [moved(row, ("end", "complete"), size) if row is typical else row for row in rows]


def all_inflated(rows, size):
    return [moved(row, ("end", "complete"), size) for row in rows]


def as_ppm(error):
    return f"{float(f'{error * 1e6:.3g}'):,.0f} ppm"


def as_time(nanoseconds):
    unit, scale = ("ms", 1e6) if nanoseconds >= 999_500 else ("µs", 1e3)
    return f"{nanoseconds / scale:.3g} {unit}"


Fault = namedtuple("Fault", "title inject signs sizes rule show levels", defaults=[("proven",)])
FAULTS = [
    Fault("Rate error", wrong_rate, (1, -1), (1e-4, 0.5), "clock-rate", as_ppm),
    Fault(
        "Rate error, as a suspicion",
        wrong_rate,
        (1, -1),
        (1e-4, 0.5),
        "clock-rate",
        as_ppm,
        ACCUSING,
    ),
    Fault("Jump, mid-run", step, (1, -1), (100, 5e7), "clock-step", as_time),
    Fault("One END late", one_inflated, (1,), (100, 5e7), "outside-host-window", as_time),
    Fault("Every END late", all_inflated, (1,), (100, 5e7), "outside-host-window", as_time),
]


class Examiner:
    def __init__(self, build, directory):
        self.build = build
        self.directory = directory

    def clwitness(self, *arguments, statuses=(0,)):
        command = [self.build / "bin" / "clwitness", *arguments]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode not in statuses:
            sys.exit(result.stderr)
        return result.stdout

    def record(self, seconds, pause_us):
        traces = self.directory / "traces"
        rounds = math.ceil(seconds * 1e6 / pause_us) + 1
        workload = [f"--rounds={rounds}", f"--pause-us={pause_us}", "--spin=20000", "kernel"]
        self.clwitness("run", "-o", traces, "--", self.build / "tests/bin/workload", *workload)
        return traces

    def rows_of(self, trace):
        table = csv.DictReader(io.StringIO(self.clwitness("export", "--format", "csv", trace)))
        numbers = (*HOST_TIMES, *COUNTERS, "resolution")
        rows = [
            {"command": row["command"]} | {key: int(row[key]) for key in numbers if row.get(key)}
            for row in table
        ]
        return rows[1:]  # The first launch includes compiling the kernel.

    def rules_found(self, rows, levels):
        table, trace = self.directory / "table.csv", self.directory / "table.clwt"
        with table.open("w", newline="") as output:
            writer = csv.writer(output)
            writer.writerow(rows[0])
            writer.writerows(row.values() for row in rows)
        trace.unlink(missing_ok=True)
        self.clwitness("import", table, "-o", trace)
        report = json.loads(self.clwitness("check", "--format", "json", trace, statuses=(0, 1, 3)))
        return [finding["rule"] for finding in report["findings"] if finding["level"] in levels]

    def cell(self, rows, fault):
        @functools.cache
        def rules_at(size):
            return self.rules_found(fault.inject(rows, size), fault.levels)

        def smallest_with(accept):
            return smallest(
                lambda size: all(accept(rules_at(sign * size)) for sign in fault.signs),
                *fault.sizes,
            )

        caught = smallest_with(bool)
        named = smallest_with(lambda rules: rules == [fault.rule])
        if caught is None:
            return "not caught"
        if named == caught:
            return fault.show(caught)
        return f"{fault.show(caught)} ({fault.show(named) if named else 'never'})"


def smallest(caught, low, high):
    """Bisects for the size from which a fault is caught; None if the largest is not."""
    if not caught(high):
        return None
    while high / low > PRECISION:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if caught(middle) else (middle, high)
    return high


def print_windows(rows):
    enqueue = statistics.median(row["host_return"] - row["host_enter"] for row in rows)
    device = statistics.median(row["end"] - row["start"] for row in rows)
    host = statistics.median(map(host_window, rows))
    print(
        f"Medians: enqueue call {as_time(enqueue)}, kernel {as_time(device)}, "
        f"enqueue to end of wait {as_time(host)}.\n"
    )


def print_table(examiner, rows, seconds):
    print("| Run | Commands | " + " | ".join(fault.title for fault in FAULTS) + " |")
    print("|---" * (len(FAULTS) + 2) + "|")
    for length in (length for length in LENGTHS_S if length <= seconds):
        part = [row for row in rows if row["host_enter"] - rows[0]["host_enter"] <= length * 1e9]
        if examiner.rules_found(part, ACCUSING):
            sys.exit("the driver is faulty as it is; choose an honest one")
        cells = " | ".join(examiner.cell(part, fault) for fault in FAULTS)
        print(f"| {length} s | {len(part):,} | {cells} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build directory")
    parser.add_argument("--seconds", type=float, default=60, help="the longest run to measure")
    parser.add_argument("--pause-us", type=int, default=10_000, help="sleep after each kernel")
    parser.add_argument("--trace", type=Path, help="use this trace instead of recording one")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as directory:
        examiner = Examiner(arguments.build.resolve(), Path(directory))
        trace = arguments.trace or examiner.record(arguments.seconds, arguments.pause_us)
        rows = examiner.rows_of(trace)
        print_windows(rows)
        print_table(examiner, rows, arguments.seconds)


if __name__ == "__main__":
    main()
