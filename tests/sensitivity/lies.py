"""Measures what `clwitness check` makes of false durations, by how the program waits.

Records tests/programs/wait_shapes on an honest driver, writes each lie into a copy of each
recording, and checks the copy. Prints Markdown. Exits with 1 if a bound excludes the truth, a total
that is off by half is confirmed, or the honest recording is accused.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from bent_durations import LIES, SHAPES, as_table, bent, broken_promise, kernel_rows, record_shape
from harness import driver

COLUMNS = [*SHAPES.values(), "Table, each", "Table, one finish"]
STATES = ["confirmed", "corrected", "unconfirmed", "wrong"]


def checked_copies(traces: dict[str, Path], lie: str) -> Iterator[tuple[str, Path]]:
    """For each of COLUMNS, the shape that was recorded and the file that holds the lie."""
    copies = {
        shape: bent(trace, LIES[lie], trace.parent.with_suffix(".clwt"))
        for shape, trace in traces.items()
    }
    yield from copies.items()
    yield from ((shape, as_table(copies[shape])) for shape in ("each", "batch"))


def cell_text(states: Counter[str]) -> str:
    if len(states) == 1:
        return next(iter(states))
    return ", ".join(f"{states[state]} {state}" for state in STATES if states[state])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", default="pocl", help="as the tests name it")
    parser.add_argument("--recordings", type=int, default=5, help="of each shape")
    parser.add_argument("--launches", type=int, default=40)
    parser.add_argument("--turns", type=int, default=4_000_000, help="of the longer kernel's loop")
    parser.add_argument("--keep", type=Path, help="keep the recordings here, or reuse them")
    arguments = parser.parse_args()

    cells: dict[tuple[str, str], Counter[str]] = {}
    failures = []
    with tempfile.TemporaryDirectory() as scratch:
        env = driver(arguments.driver, Path(scratch))
        for recording in range(arguments.recordings):
            directory = (arguments.keep or Path(scratch)) / str(recording)
            traces = {
                shape: next(directory.glob(f"{shape}/*.clwt"), None)
                or record_shape(directory, env, shape, arguments.launches, arguments.turns)
                for shape in SHAPES
            }
            truths = {shape: kernel_rows(trace) for shape, trace in traces.items()}
            for lie in LIES:
                for column, (shape, copy) in zip(COLUMNS, checked_copies(traces, lie), strict=True):
                    for name, row in kernel_rows(copy).items():
                        truth = truths[shape][name]["total_ns"]
                        failure = broken_promise(row, truth)
                        if row["total_ns"] == truth and row["state"] == "wrong":
                            failure = "accused, but right"
                        if failure:
                            failures.append(f"{lie}; {column}; {name} in {directory}: {failure}")
                        if lie == "None" or row["total_ns"] != truth:
                            cells.setdefault((lie, column), Counter())[row["state"]] += 1

    print("| Lie | " + " | ".join(COLUMNS) + " |")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for lie in LIES:
        print(
            f"| {lie} | " + " | ".join(cell_text(cells[lie, column]) for column in COLUMNS) + " |"
        )
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
