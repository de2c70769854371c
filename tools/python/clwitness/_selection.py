"""The part of a run that a report or an export covers."""

from __future__ import annotations

from typing import Union

from ._program import flags

Time = Union[float, str, None]
"""Seconds from the start of the run, or a number with its unit, such as "250ms"."""


def _with_unit(time: Time) -> str | None:
    return time if time is None or isinstance(time, str) else f"{time:.9f}s"


def selection(region: str | None, start: Time, end: Time) -> list[str]:
    return flags(**{"region": region, "from": _with_unit(start), "to": _with_unit(end)})
