"""A trace's commands, as rows or as a pandas frame."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from ._program import Time, Traces, failure, program, selection, trace_arguments
from ._views import Report

if TYPE_CHECKING:
    import pandas


def rows(
    traces: Traces | Report, *, region: str | None = None, start: Time = None, end: Time = None
) -> Generator[dict[str, Any], None, None]:
    """Streams one dict a command, with the keys of `clwitness export --format jsonl`.

    A report, such as a cell's, stands for the commands that it covers.
    """
    export = [str(program()), "export", "--format=jsonl", *selection(region, start, end)]
    export += traces.arguments if isinstance(traces, Report) else trace_arguments(traces)
    # An unread pipe for the messages could fill up and stall the export.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="backslashreplace") as messages:
        with subprocess.Popen(export, stdout=subprocess.PIPE, stderr=messages) as process:
            assert process.stdout is not None
            try:
                yield from (json.loads(line) for line in process.stdout)
            except BaseException:
                process.kill()
                raise
        if process.returncode != 0:
            messages.seek(0)
            raise failure(process.returncode, messages.read())


def _series(values: list[Any]) -> pandas.Series:
    import pandas

    kinds = {type(value) for value in values if value is not None}
    if kinds != {int}:
        return pandas.Series(values, dtype="boolean" if kinds == {bool} else None)
    # Signed where possible, so that `end - start` of a faulty command is negative.
    signed = all(value is None or value < 2**63 for value in values)
    # Given a list, pandas 1.5 takes a mix of large and small integers through floats.
    return pandas.Series(values, dtype=object).astype("Int64" if signed else "UInt64")


def frame(
    traces: Traces | Report, *, region: str | None = None, start: Time = None, end: Time = None
) -> pandas.DataFrame:
    """The same rows as a frame.

    Integer columns are nullable, since the floats that pandas would otherwise use for a column
    with gaps round a 64-bit counter to hundreds of nanoseconds.
    """
    import pandas

    columns: dict[str, list[Any]] = {}
    for row in rows(traces, region=region, start=start, end=end):
        for name, value in row.items():
            columns.setdefault(name, []).append(value)
    return pandas.DataFrame({name: _series(values) for name, values in columns.items()})
