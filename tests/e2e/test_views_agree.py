"""Over random programs and random lies, every view holds the truth, and tells the same story."""

import csv
import json
import random
import re
from collections import Counter

import pytest
from harness import DATA, check, clwitness
from report_support import one, report

EPOCH = 7 * 10**12


def random_program(chance):
    """The rows of a table from an honest driver."""
    rows, now, free = [], 10**9, {}
    for _ in range(chance.randint(4, 30)):
        batch = []
        for _ in range(chance.choice([1, 1, 1, 2, 6])):
            name, queue = chance.choice(["step", "step", "rare", "tiny"]), chance.choice("aaab")
            length = int({"step": 3e6, "rare": 4e7, "tiny": 9e3}[name] * chance.uniform(0.5, 2))
            start = max(now + chance.randint(9000, 20_000), free.get(queue, 0) + 1500)
            free[queue] = start + length
            stamps = {"queued": now + 900, "submit": now + 2100, "start": start, "end": free[queue]}
            batch.append(
                {"queue": queue, "name": name, "host_enter": now, "host_return": now + 4000}
                | {counter: EPOCH + time for counter, time in stamps.items()}
            )
            now += chance.randint(5000, 9000)
        now = max(free.values()) + chance.randint(8000, 30_000)
        rows += [row | {"host_done": now} for row in batch]
        now += chance.choice([2000, 2000, 5 * 10**6])
    return rows


def tell_lies(chance, rows):
    factor = chance.choice([0, 0.1, 0.5, 0.95, 1, 1.05, 2, 10])
    share, moved = chance.choice([1, 0.3, 0.05]), chance.choice(["start", "end"])
    for row in rows:
        more = int((row["end"] - row["start"]) * (factor - 1))
        if chance.random() < share:
            row[moved] += more if moved == "end" else -more


@pytest.mark.parametrize("seed", range(16))
def test_every_view_holds_the_truth_and_agrees(tmp_path, seed):
    chance = random.Random(seed)
    rows = random_program(chance)
    truths = Counter()
    for row in rows:
        truths[row["name"]] += row["end"] - row["start"]
    tell_lies(chance, rows)
    table = tmp_path / "run.csv"
    with table.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)

    reported = report(table)["device_time"]["kernels"]
    compared = json.loads(clwitness("diff", "--format", "json", table, table).stdout)["times"]
    exported = list(
        map(json.loads, clwitness("export", "--format=jsonl", table).stdout.splitlines())
    )
    judged = check(table)["durations"]
    assert {row["name"] for row in judged} == set(truths)
    for row in judged:
        name, total, state = row["name"], row["total_ns"], row["state"]
        assert (row["at_least_ns"] or 0) <= truths[name] <= row["at_most_ns"]
        if state == "confirmed":
            percent = int(re.search(r"within (\d+)%", row["reason"])[1])
            assert truths[name] <= total * (1 + percent / 100)

        assert (one(reported, name=name)["total_ns"], one(reported, name=name)["state"]) == (
            total,
            state,
        )
        side = one(compared, name=name)["a"]
        assert side["state"] == state
        # It gives no total where it has only a bound, and then compares the host's waits.
        assert side["total_ns"] in ([total, None] if row["total_from"] == "host-bound" else [total])
        launches = [launch for launch in exported if launch["name"] == name]
        assert {launch["state"] for launch in launches} == {state}
        # The bounds that stand in for wrong durations may overlap.
        added = sum(launch["duration"] for launch in launches)
        assert added >= total if row["total_from"] == "host-bound" else added == total


@pytest.mark.parametrize(
    "name", ["why/odd-global-size.clwt", "compare/kernel-tuner.clwt", "compare/counters-halved.csv"]
)
def test_diff_gives_the_totals_of_the_report(name):
    result = report(DATA / name)
    parts = {row["part"]: row["time_ns"] for row in result["run_time"]["parts"]}
    (device,) = result["wall_time"]["devices"]
    compared = json.loads(clwitness("diff", "--format", "json", DATA / name, DATA / name).stdout)
    totals = {key: row["a"] and row["a"]["mean_ns"] for key, row in compared["totals"].items()}
    assert totals == {
        "wall": pytest.approx(sum(parts.values()), abs=len(parts)),
        "busy": device["busy_ns"],
        "blocked": device["host_blocked_ns"],
        "build": parts.get("builds"),
    }
