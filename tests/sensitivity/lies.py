"""Measures what `clwitness run` makes of false durations, by how the program waits.

Runs tests/programs/wait_shapes on an honest driver, under a layer that falsifies the durations of
all kernels. A lie about one kernel is written into the honest run's trace. Prints Markdown. Exits
with 1 if an honest run is accused, or a bound excludes the truth.
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from bent_durations import SHAPES, Lie, bent, broken_promise, kernel_rows
from harness import CALIBRATE, PROGRAMS, clwitness, driver
from repairs import LYING_LAYER

TURNS = {"ms": 4_000_000, "µs": 20_000}
DRIVER_LIES = {
    "None": {},
    "Zero": {"DURATION_SCALE": 0},
    "Always 10 µs": {"DURATION_SCALE": 0, "DURATION_OFFSET": 10_000},
    "A tenth": {"DURATION_SCALE": 0.1},
    "Half": {"DURATION_SCALE": 0.5},
    "5% short": {"DURATION_SCALE": 0.95},
}
KERNEL_LIES = {"One kernel a tenth": 0.1, "One kernel 10% short": 0.9}


def only_heavy(scale: float) -> Lie:
    return lambda k: k.ending_after(k.duration * (scale if k.name == "heavy" else 1))


def measure(directory: Path, env: dict[str, str], shape: str, turns: int) -> dict[str, str]:
    """The state of the longer kernel under each lie."""
    traces = {}
    for lie, settings in DRIVER_LIES.items():
        command = (PROGRAMS / "wait_shapes", shape, 40, turns)
        lying = env | CALIBRATE | LYING_LAYER | settings
        clwitness("run", "-o", directory / lie, "--", *command, env=lying)
        traces[lie] = next((directory / lie).glob("*.clwt"))
    truth = kernel_rows(traces["None"])["heavy"]
    if truth["state"] == "wrong":
        sys.exit(f"{shape}: accused, but right")
    for lie, scale in KERNEL_LIES.items():
        copy = bent(traces["None"], only_heavy(scale), directory / f"{lie}.clwt")
        for calibration in (directory / "None").glob("*.calibration"):
            shutil.copy(calibration, copy.with_suffix(".calibration"))
        if failure := broken_promise(kernel_rows(copy)["heavy"], truth["total_ns"]):
            sys.exit(f"{shape}; {lie}: {failure}")
        traces[lie] = copy
    return {lie: kernel_rows(trace)["heavy"]["state"] for lie, trace in traces.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", default="pocl", help="as the tests name it")
    arguments = parser.parse_args()

    cells: dict[str, dict[str, Counter[str]]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        env = driver(arguments.driver, Path(scratch))
        for size, turns in TURNS.items():
            for shape in SHAPES:
                states = measure(Path(scratch, size, shape), env, shape, turns)
                print(size, shape, states, file=sys.stderr, flush=True)
                for lie, state in states.items():
                    cells.setdefault(lie, {}).setdefault(size, Counter())[state] += 1

    print("| Lie | " + " | ".join(f"Kernels of {size}" for size in TURNS) + " |")
    print("|---" * (len(TURNS) + 1) + "|")
    for lie, row in cells.items():
        texts = (
            ", ".join(f"{n} {state}" for state, n in one.most_common()) for one in row.values()
        )
        print(f"| {lie} | " + " | ".join(texts) + " |")


if __name__ == "__main__":
    main()
