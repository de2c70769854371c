"""Finds and runs the `clwitness` program."""

from __future__ import annotations

import importlib.metadata
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Union

AnyPath = Union[str, "os.PathLike[str]"]
Traces = Union[AnyPath, Iterable[AnyPath]]
"""A trace file, a directory of them, or several of either."""
Time = Union[float, str, None]
"""Seconds from the start of the run, or a number with its unit, such as "250ms"."""


class Error(Exception):
    """The program refused its input, or could not be found."""


def _installed_with_package() -> str | None:
    # A notebook's kernel often runs without its environment's bin directory on PATH.
    try:
        files = importlib.metadata.files("clwitness") or []
    except importlib.metadata.PackageNotFoundError:
        return None
    names = ("clwitness", "clwitness.exe")
    return next((str(file.locate()) for file in files if file.name in names), None)


def program() -> Path:
    name = os.environ.get("CLWITNESS_PROGRAM") or _installed_with_package() or "clwitness"
    found = shutil.which(name)
    if found is None:
        raise Error(f"cannot find the program {name}; set CLWITNESS_PROGRAM to its path")
    return Path(found).resolve()


def flags(**options: object) -> list[str]:
    """`call_sites=True, sample=8` as `--call-sites --sample=8`. None and False are left out."""
    return [
        "--" + name.replace("_", "-") + ("" if value is True else f"={value}")
        for name, value in options.items()
        if value is not None and value is not False
    ]


def _with_unit(time: Time) -> str | None:
    return time if time is None or isinstance(time, str) else f"{time:.9f}s"


def selection(region: str | None, start: Time, end: Time) -> list[str]:
    """The part of a run that a view covers."""
    return flags(**{"region": region, "from": _with_unit(start), "to": _with_unit(end)})


def trace_arguments(traces: Traces) -> list[str]:
    paths = [traces] if isinstance(traces, (str, os.PathLike)) else traces
    # An absolute path cannot be taken for an option.
    names = [str(Path(path).absolute()) for path in paths]
    if not names:
        raise Error("no traces were given")
    return names


def as_text(printed: bytes) -> str:
    return printed.decode("utf-8", errors="backslashreplace")


def failure(status: int, stderr: str) -> Error:
    return Error(stderr.strip().removeprefix("clwitness: ") or f"clwitness ended with {status}")


def run(*arguments: str, answers: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[bytes]:
    """Runs the program. An exit status outside `answers` is an Error."""
    result = subprocess.run([str(program()), *arguments], capture_output=True, check=False)
    if result.returncode not in answers:
        raise failure(result.returncode, as_text(result.stderr))
    return result


def judge(traces: Traces, options: Iterable[str]) -> subprocess.CompletedProcess[bytes]:
    """Runs `clwitness check`, for which a fault or too little evidence is an answer."""
    return run("check", *options, *trace_arguments(traces), answers=(0, 1, 3))
