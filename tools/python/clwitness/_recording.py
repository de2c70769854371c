"""Turns recording on in the running process."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

from ._program import AnyPath, Error, library


class TooLateError(Error):
    """OpenCL was used before `record`. A loader reads its settings only once."""


class Recording:
    """Iterates over the trace files begun since `record`, so it serves wherever traces do."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._earlier = set(directory.glob("*.clwt"))

    @property
    def files(self) -> list[Path]:
        return sorted(set(self.directory.glob("*.clwt")) - self._earlier)

    def __iter__(self) -> Iterator[Path]:
        files = self.files
        if not files:
            raise Error(f"nothing has been recorded in {self.directory}: was OpenCL used?")
        return iter(files)

    def __repr__(self) -> str:
        return f"Recording({str(self.directory)!r})"


_current: Recording | None = None


def _defines_entry_point(path: str, addresses: range) -> bool:
    try:
        symbol = ctypes.CDLL(path, mode=os.RTLD_NOLOAD).clGetExtensionFunctionAddress
    except (OSError, AttributeError):
        return False
    # A library that only links to one with the symbol finds it too.
    return (ctypes.cast(symbol, ctypes.c_void_p).value or 0) in addresses


def _opened_by_loader() -> list[str]:
    """The drivers in this process, and libclwitness.so. A loader opens them at its first call."""
    names = []
    for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines():
        span, permissions, *_, path = line.split(maxsplit=5)
        name = os.path.basename(path)
        if "x" in permissions and path.startswith("/") and not name.startswith("libOpenCL"):
            start, end = (int(address, 16) for address in span.split("-"))
            if _defines_entry_point(path, range(start, end)):
                names.append(name)
    return names


def _attach() -> None:
    # Some loaders know only layers and some only OCL_ICD_FILENAMES; attached both ways, the
    # library records each call once. It goes first, since a loader cuts both lists short in the
    # environment that child processes inherit.
    ours = library()
    for variable in ("OPENCL_LAYERS", "OCL_ICD_FILENAMES"):
        entries = os.environ.get(variable, "").split(":")
        others = [entry for entry in entries if entry and Path(entry).name != ours.name]
        os.environ[variable] = ":".join([str(ours), *others])


def record(directory: AnyPath | None = None, *, sample: int | None = None) -> Recording:
    """Records this process, and those that it starts, from its first OpenCL call until it ends.

    `directory` and `sample` stand for CLWITNESS_OUTPUT and CLWITNESS_SAMPLE. Importing PyOpenCL
    first is fine; asking it for a platform or a context is not. A second call with the same
    settings, as when a notebook's cell is run again, returns the same recording.
    """
    global _current
    if sample is not None and (not isinstance(sample, int) or sample < 0):
        raise ValueError(f"sample must be a whole number, 0 or more, not {sample!r}")
    output = os.environ.get("CLWITNESS_OUTPUT") or "clwitness-traces"
    wanted = Path(output if directory is None else directory).resolve()

    if wanted.exists() and not wanted.is_dir():
        raise Error(f"cannot write traces to {wanted}: it is not a directory")

    opened = _opened_by_loader()
    if opened:
        same_sample = sample is None or str(sample) == os.environ.get("CLWITNESS_SAMPLE", "1")
        if _current and _current.directory == wanted and same_sample:
            return _current
        raise TooLateError(
            f"too late to start or change recording: OpenCL is already in use here "
            f"({opened[0]} is loaded). Call clwitness.record() before the first OpenCL call, "
            f"after restarting the kernel if this is a notebook, or use `clwitness run`."
        )

    _attach()
    os.environ["CLWITNESS_OUTPUT"] = str(wanted)
    if sample is not None:
        os.environ["CLWITNESS_SAMPLE"] = str(sample)
    if _current is None or _current.directory != wanted:
        _current = Recording(wanted)
    return _current
