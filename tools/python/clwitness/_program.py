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


class Error(Exception):
    """The program refused its input, or could not be found."""


def _installed_with_package() -> str | None:
    # A notebook's kernel often runs without its environment's bin directory on PATH.
    try:
        files = importlib.metadata.files("clwitness") or []
    except importlib.metadata.PackageNotFoundError:
        return None
    return next((str(file.locate()) for file in files if file.name == "clwitness"), None)


def program() -> Path:
    name = os.environ.get("CLWITNESS_PROGRAM") or _installed_with_package() or "clwitness"
    found = shutil.which(name)
    if found is None:
        raise Error(f"cannot find the program {name}; set CLWITNESS_PROGRAM to its path")
    return Path(found).resolve()


def library() -> Path:
    directory = program().parent.parent / "lib"
    for place in (directory / "clwitness", directory):
        if (place / "libclwitness.so").is_file():
            return place / "libclwitness.so"
    raise Error(f"cannot find libclwitness.so under {directory}")


def command(options: Iterable[str], traces: Traces) -> list[str]:
    paths = [traces] if isinstance(traces, (str, os.PathLike)) else traces
    # An absolute path cannot be taken for an option.
    names = [str(Path(path).absolute()) for path in paths]
    if not names:
        raise Error("no traces were given")
    return [str(program()), *options, *names]


def failure(status: int, stderr: str) -> Error:
    return Error(stderr.strip().removeprefix("clwitness: ") or f"clwitness ended with {status}")


def _run(arguments: list[str], answers: tuple[int, ...]) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        arguments, capture_output=True, encoding="utf-8", errors="backslashreplace", check=False
    )
    if result.returncode not in answers:
        raise failure(result.returncode, result.stderr)
    return result


def judge(traces: Traces, options: Iterable[str]) -> subprocess.CompletedProcess[str]:
    """Runs `clwitness check`, for which a fault or too little evidence is an answer."""
    return _run(command(["check", *options], traces), answers=(0, 1, 3))


def require_rule(rule: str) -> None:
    _run([str(program()), "explain", "--", rule], answers=(0,))
