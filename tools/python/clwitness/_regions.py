"""Names the phases of a program. It is the Python twin of include/clwitness.h."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
from collections.abc import Callable, Iterator
from typing import Optional

_Mark = Callable[[Optional[bytes]], None]
_VARIABLES = ("CLWITNESS_LIBRARY", "OPENCL_LAYERS", "OCL_ICD_FILENAMES")


@functools.lru_cache(maxsize=1)
def _find_mark(library: str, *lists: str) -> _Mark:
    for path in [library, *os.pathsep.join(lists).split(os.pathsep)]:
        if path and (path == library or "clwitness" in path):
            with contextlib.suppress(OSError, AttributeError):
                # PyDLL keeps the interpreter's lock, which could take milliseconds to get back.
                mark = ctypes.PyDLL(path).clwitness_mark_region
                mark.argtypes, mark.restype = [ctypes.c_char_p], None
                return mark
    return lambda name: None


@contextlib.contextmanager
def region(name: str) -> Iterator[None]:
    """Puts the commands that this thread enqueues meanwhile in a region. Also a decorator.

    Regions nest. Unless the process is being recorded, this does nothing.
    """
    mark = _find_mark(*[os.environ.get(variable, "") for variable in _VARIABLES])
    mark(str(name).replace("\0", "\\0").encode(errors="backslashreplace"))
    try:
        yield
    finally:
        mark(None)
