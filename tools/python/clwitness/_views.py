"""The output of `clwitness report` and `clwitness diff`."""

from __future__ import annotations

import html
import json
from pathlib import Path
from typing import Any

from ._program import AnyPath, Time, Traces, as_text, flags, run, selection, trace_arguments


class Page:
    """A self-contained HTML page. A notebook shows it in a frame."""

    def __init__(self, source: str) -> None:
        self.html = source

    def save(self, path: AnyPath) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # The sandbox keeps the page's scripts and styles apart from the notebook's.
        return (
            '<iframe sandbox="allow-scripts" style="width: 100%; height: 48em; border: 0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )


class View:
    """The output of a subcommand, in each of its forms."""

    def __init__(self, subcommand: str, arguments: list[str]) -> None:
        self._subcommand = subcommand
        self.arguments = arguments
        self.text = self._in_format("text").rstrip()
        self.json: dict[str, Any] = json.loads(self._in_format("json"))

    def _in_format(self, name: str) -> str:
        return as_text(run(self._subcommand, f"--format={name}", *self.arguments).stdout)

    def page(self) -> Page:
        """Reads the traces again, to make the page."""
        return Page(self._in_format("html"))

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(self.text)}</pre>'


class Report(View):
    """Where the time went. It prints, and shows in a notebook, as `clwitness report` does."""


def report(
    traces: Traces, *, region: str | None = None, start: Time = None, end: Time = None
) -> Report:
    """Says where the time went: in the whole run, in a region, or from `start` to `end`."""
    return Report("report", [*selection(region, start, end), *trace_arguments(traces)])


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
