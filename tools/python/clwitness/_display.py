"""Paragraphs and tables, as text for a terminal and as HTML for a notebook."""

from __future__ import annotations

import html
import textwrap
from dataclasses import dataclass
from typing import Union

_MOST_ROWS = 12
_WIDEST_CELL = 48


@dataclass(frozen=True)
class Table:
    heads: list[str]
    rows: list[list[str]]

    def lines(self) -> list[list[str]]:
        rows = self.rows[:_MOST_ROWS]
        if len(self.rows) > _MOST_ROWS:
            rows.append([f"and {len(self.rows) - _MOST_ROWS:,} more"] + [""] * len(self.heads[1:]))
        return [[_cell(text) for text in line] for line in (self.heads, *rows)]


Block = Union[str, Table]


def duration(nanoseconds: int | None) -> str:
    if nanoseconds is None:
        return "-"
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if (amount := nanoseconds / size) >= 1:
            return f"{amount:,.0f} {unit}" if amount >= 100 else f"{amount:.3g} {unit}"
    return f"{nanoseconds} ns"


def _printable(text: str) -> str:
    """Names come from the traced program, and may hold control characters."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _cell(text: str) -> str:
    text = _printable(text)
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 3] + "..."


def _table_text(table: Table) -> str:
    lines = table.lines()
    first, *others = (max(map(len, column)) for column in zip(*lines))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, others)]).rstrip()
        for name, *cells in lines
    )


def _table_html(table: Table) -> str:
    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    heads, *rows = table.lines()
    body = "".join(row("td", cells) for cells in rows)
    return f"<table><thead>{row('th', heads)}</thead><tbody>{body}</tbody></table>"


def _with_content(blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if (block if isinstance(block, str) else block.rows)]


def as_text(blocks: list[Block]) -> str:
    return "\n\n".join(
        textwrap.fill(_printable(block), 100) if isinstance(block, str) else _table_text(block)
        for block in _with_content(blocks)
    )


def as_html(blocks: list[Block]) -> str:
    return "".join(
        f"<p>{html.escape(_printable(block))}</p>" if isinstance(block, str) else _table_html(block)
        for block in _with_content(blocks)
    )
