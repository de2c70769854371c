"""The output of `clwitness diff`."""

from __future__ import annotations

from ._program import Traces, flags, trace_arguments
from ._report import View
from ._selection import Time, selection


class Diff(View):
    """What became of the times. It prints, and shows in a notebook, as `clwitness diff` does."""


def diff(
    a: Traces,
    b: Traces,
    *,
    threshold: float | None = None,
    region: str | None = None,
    start: Time = None,
    end: Time = None,
) -> Diff:
    """Compares the runs of `b` with those of `a`. `threshold` is in percent."""
    arguments = [*flags(threshold=threshold), *selection(region, start, end)]
    for option, traces in (("-a", a), ("-b", b)):
        first, *others = trace_arguments(traces)
        arguments += [first, *(option + path for path in others)]
    return Diff("diff", arguments)
