"""Turns recording on in the running process."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ._libraries import library_in_the_way
from ._program import AnyPath, Error, flags, run


class TooLateError(Error):
    """OpenCL was used before `record`. A loader reads its settings only once."""


def silence() -> str:
    """Why a recording may be empty."""
    if sys.platform == "darwin" and "CLWITNESS_RUN" not in os.environ:
        return "Apple's OpenCL is recorded only if Python is started by `clwitness run`"
    return "was OpenCL used?"


class Recording:
    """Iterates over the trace files begun since `record`, so it serves wherever traces do."""

    def __init__(self, directory: Path, mark: str = "", calibrate: bool = True) -> None:
        self.directory = directory
        self._calibrate = calibrate and os.environ.get("CLWITNESS_NO_CALIBRATE") != "1"
        self._pattern = f"*.{mark}.*clwt" if mark else "*.clwt"
        self._earlier = set() if mark else set(directory.glob("*.clwt"))

    @property
    def files(self) -> list[Path]:
        return sorted(set(self.directory.glob(self._pattern)) - self._earlier)

    def __iter__(self) -> Iterator[Path]:
        files = self.files
        if not files:
            raise Error(f"nothing has been recorded in {self.directory}: {silence()}")
        if self._calibrate and not all(file.with_suffix(".calibration").exists() for file in files):
            # Traces can be read without one, so a failure is no error.
            run("calibrate", f"--caller={os.getpid()}", *map(str, files), answers=(0, 2))
        return iter(files)

    def __repr__(self) -> str:
        return f"Recording({str(self.directory)!r})"


_current: Recording | None = None


def current() -> Recording | None:
    return _current


def _variables(directory: Path, options: list[str]) -> dict[str, str | None]:
    """What `clwitness run` would set, or with None remove."""
    printed = run("env", "--format=null", f"--output={directory}", *options).stdout
    entries = (entry.partition("=") for entry in os.fsdecode(printed).split("\0")[:-1])
    return {name: value if is_set else None for name, is_set, value in entries}


def _in_force(variables: dict[str, str | None]) -> bool:
    # A loader may since have changed its own variables, so those say nothing.
    now = {"CLWITNESS_SAMPLE": "1", **os.environ}
    settings = [name for name in variables if name.startswith(("CLWITNESS_", "XPTI_"))]
    return all(now.get(name) == variables[name] for name in settings)


def record(
    directory: AnyPath | None = None,
    *,
    sample: int | None = None,
    serialize: bool = False,
    repair: bool = False,
    call_sites: bool = False,
    budget: float | str | None = None,
    keep_last: int | str | None = None,
    sycl: bool = False,
    calibrate: bool = True,
) -> Recording:
    """Records this process, and those that it starts, from its first OpenCL call until it ends.

    The arguments are the options of `clwitness run`. Importing PyOpenCL first is fine; asking it
    for a platform or a context is not, nor is importing dpctl. A second call with the same
    settings, as when a notebook's cell is run again, returns the same recording.
    """
    global _current
    if sample is not None and (not isinstance(sample, int) or sample < 0):
        raise ValueError(f"sample must be a whole number, 0 or more, not {sample!r}")
    output = os.environ.get("CLWITNESS_OUTPUT") or "clwitness-traces"
    wanted = Path(output if directory is None else directory).resolve()
    if wanted.exists() and not wanted.is_dir():
        raise Error(f"cannot write traces to {wanted}: it is not a directory")
    options = flags(
        sample=sample if sample is None else int(sample),
        serialize=bool(serialize),
        repair=bool(repair),
        call_sites=bool(call_sites),
        budget=budget,
        keep_last=keep_last,
        sycl=bool(sycl),
    )

    # macOS attaches the library when the process starts, so that recording is the only one.
    if sys.platform == "darwin" and (mark := os.environ.get("CLWITNESS_RUN")):
        for option in options:
            name = option[2:].partition("=")[0]
            variable = "CLWITNESS_" + name.upper().replace("-", "_")
            if variable not in os.environ and name != "call-sites":
                raise TooLateError(
                    f"too late to change recording: give {option} to `clwitness run`"
                )
        _current = _current or Recording(Path(output), mark, calibrate)
        return _current

    loaded = library_in_the_way(sycl=sycl)
    if loaded:
        if _current and _current.directory == wanted and _in_force(_variables(wanted, options)):
            return _current
        raise TooLateError(
            f"too late to start or change recording: {loaded} is already in use here. Call "
            f"clwitness.record() before the first OpenCL call or region, and before importing "
            f"dpctl. In a notebook, restart the kernel first. Or use `clwitness run`."
        )

    for name, value in _variables(wanted, options).items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    if _current is None or _current.directory != wanted:
        _current = Recording(wanted, calibrate=calibrate)
    return _current
