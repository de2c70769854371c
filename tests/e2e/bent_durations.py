"""Writes false kernel durations into a real recording, whose true durations are then known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import PROGRAMS, check, clwitness, record
from trace_format import HEADER, field, parse, sealed

START, END, COMPLETE = 2, 3, 4

SHAPES = {
    "each": "Wait for each",
    "pairs": "Two a finish",
    "batch": "One finish",
    "transfers": "Write, kernel, read",
    "callbacks": "Callbacks",
    "polling": "Polling",
    "threads": "Two threads",
    "out-of-order": "Out of order",
}


@dataclass(frozen=True)
class Kernel:
    name: str
    number: int  # among all kernels, in the order in which they completed
    start: int
    end: int
    neighbour: int  # the duration of the kernel before it

    @property
    def duration(self) -> int:
        return self.end - self.start

    def ending_after(self, duration: float) -> tuple[int, int]:
        return self.start, self.start + round(duration)

    def starting_before(self, duration: float) -> tuple[int, int]:
        return self.end - round(duration), self.end


# Gives a kernel's START and END.
Lie = Callable[[Kernel], tuple[int, int]]

LIES: dict[str, Lie] = {
    "None": lambda k: (k.start, k.end),
    "0, END early": lambda k: k.ending_after(0),
    "0, START late": lambda k: k.starting_before(0),
    "Always 10 µs": lambda k: k.ending_after(10_000),
    "A tenth, END early": lambda k: k.ending_after(k.duration / 10),
    "A tenth, START late": lambda k: k.starting_before(k.duration / 10),
    "A tenth, one kernel only": lambda k: k.ending_after(
        k.duration / (10 if k.name == "heavy" else 1)
    ),
    "0 on one launch in seven": lambda k: k.ending_after(0 if k.number % 7 == 6 else k.duration),
    "Half": lambda k: k.ending_after(k.duration / 2),
    "Nine tenths": lambda k: k.ending_after(k.duration * 0.9),
    "Double": lambda k: k.ending_after(k.duration * 2),
    "The neighbour's": lambda k: k.ending_after(k.neighbour),
}


def record_shape(directory: Path, env: dict[str, str], shape: str, *arguments: object) -> Path:
    record(directory / shape, PROGRAMS / "wait_shapes", shape, *arguments, env=env)
    return next((directory / shape).glob("*.clwt"))


def kernel_completions(trace: Any) -> Iterator[tuple[str, Any, list[int]]]:
    """The name, the record and the five counters of each kernel that completed."""
    names, completions = {}, []
    for chunk in trace.chunks:
        kernels, shapes, index, queued = {}, {}, chunk.first_event, 0
        for entry in chunk.records:
            body = entry.WhichOneof("body")
            if body == "kernel":
                kernels[entry.kernel.slot] = entry.kernel.name.decode()
            elif body == "shape":
                shapes[entry.shape.slot] = kernels.get(entry.shape.kernel)
            elif body == "enqueue":
                names[chunk.writer, index] = shapes[entry.enqueue.shape]
                index += 1
            elif body == "completion":
                steps, event = entry.completion.counters, entry.completion.event >> 1
                is_own = entry.completion.event % 2 == 0
                key = (chunk.writer, index - event) if is_own else (event & 0xFFFF, event >> 16)
                counters = [queued + sum(steps[: at + 1]) for at in range(len(steps))]
                queued = counters[0]
                completions.append((key, entry.completion, counters))
    for key, completion, counters in sorted(completions, key=lambda one: one[2][END]):
        if names[key]:
            yield names[key], completion, counters


def bent(original: Path, lie: Lie, output: Path) -> Path:
    """A copy of the trace in which the driver, and so the program too, has the lie's counters."""
    trace = parse(original.read_bytes())
    replaced, neighbour = {}, None
    for number, (name, completion, true) in enumerate(kernel_completions(trace)):
        duration = true[END] - true[START]
        start, end = lie(Kernel(name, number, true[START], true[END], neighbour or duration))
        neighbour = duration
        completion.counters[START] += start - true[START]
        completion.counters[END] = end - start
        replaced |= {(START, true[START]): start, (END, true[END]): end}
    for chunk in trace.chunks:
        chunk.ClearField("free")
        for query in (entry.profiling_query for entry in chunk.records):
            if (query.counter, query.value) in replaced:
                query.value = replaced[query.counter, query.value]
    trace.header.file_size = 0
    header = field(HEADER, trace.header.SerializeToString())
    output.write_bytes(header + b"".join(sealed(chunk) for chunk in trace.chunks))
    return output


def as_table(trace: Path) -> Path:
    table = trace.with_suffix(".csv")
    clwitness("export", "--format", "csv", "-o", table, trace)
    return table


def kernel_rows(trace: Path) -> dict[str, dict[str, Any]]:
    """The rows of `durations` in the report of `check`, by kernel name."""
    return {row["name"]: row for row in check(trace)["durations"] if row["name"]}


def broken_promise(row: dict[str, Any], truth: int) -> str | None:
    """What a row says that its true total refutes."""
    if row["at_most_ns"] is not None and row["at_most_ns"] < truth:
        return f"at most {row['at_most_ns']} ns, but it took {truth}"
    if row["at_least_ns"] is not None and row["at_least_ns"] > truth:
        return f"at least {row['at_least_ns']} ns, but it took {truth}"
    if row["state"] != "confirmed":
        return None
    if row["excess"] < row["at_most_ns"] / row["total_ns"] - 1 - 1e-9:
        return f"an excess of {row['excess']} is less than its own bound allows"
    if truth > row["total_ns"] * (1 + row["excess"]):
        return f"{row['total_ns']} ns confirmed within {row['excess']}, but it took {truth}"
    return None
