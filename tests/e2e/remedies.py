"""Applies each remedy on a real driver, and prints the estimated gain beside the measured one.

    OCL_ICD_VENDORS=pocl.icd python3 tests/e2e/remedies.py [HABIT...]

The estimate is that of `clwitness report`. The gain is measured without clwitness, as the median of
runs with and without the remedy, by turns. The exit status is 1 if they differ by more than 1.5.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(os.environ.get("CLWITNESS_TEST_BUILD", Path(__file__).parents[2] / "build"))
CLWITNESS = BUILD / "bin" / "clwitness"
PROGRAM = BUILD / "tests" / "bin" / "slow_habits"
RUNS = 3
HABITS = {
    "odd-size": "small-work-groups",
    "odd-and-even-size": "small-work-groups",
    "one-group": "few-work-groups",
    "finish-each": "wait-per-launch",
    "tiny-launches": "launch-bound",
    "pause": "host-stall",
    "no-flush": "missing-flush",
    "poll": "missing-flush",
    "rebuild": "repeated-build",
    "new-contexts": "object-churn",
    "new-buffers": "object-churn",
    "cold-reads": "slow-transfer",
    "pageable-reads": "slow-transfer",
}


def output(*command):
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def elapsed(*arguments):
    return int(output(PROGRAM, *arguments).split()[0])


def turns_per_millisecond():
    turns = 1000.0
    for _ in range(4):
        turns *= 20e6 / elapsed("pace", "slow", turns)
    return turns


def diagnose(habit, turns):
    with tempfile.TemporaryDirectory() as traces:
        output(CLWITNESS, "run", "-o", traces, "--", PROGRAM, habit, "slow", turns)
        found = json.loads(output(CLWITNESS, "report", "--format", "json", traces))["diagnoses"]
    return next((one for one in found if one["id"] == HABITS[habit]), None)


def main():
    turns = turns_per_millisecond()
    print("| Habit | Diagnosis | Estimate, ms | Measured, ms | Ratio |\n|---|---|--:|--:|--:|")
    missed = False
    for habit in sys.argv[1:] or HABITS:
        for form in ("slow", "fixed"):  # fills the driver's cache
            elapsed(habit, form, turns)
        found = diagnose(habit, turns)
        gain = statistics.median(
            elapsed(habit, "slow", turns) - elapsed(habit, "fixed", turns) for _ in range(RUNS)
        )
        cells = ["none", f"{gain / 1e6:.0f}", ""]
        if found and found["gain_ns"]:
            ratio = gain / found["gain_ns"]
            missed |= not 1 / 1.5 <= ratio <= 1.5
            cells[0], cells[2] = f"{found['gain_ns'] / 1e6:.0f}", f"{ratio:.2f}"
        print(f"| {habit} | {found['id'] if found else 'none'} | {' | '.join(cells)} |", flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(main())
