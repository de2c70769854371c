"""Record OpenCL programs and read clwitness traces. The `clwitness` program does the judging."""

from ._program import Error, Traces
from ._recording import Recording, TooLateError, record
from ._rows import frame, rows
from ._verdict import Commands, Device, Finding, Result, check

__all__ = [
    "Commands",
    "Device",
    "Error",
    "Finding",
    "Recording",
    "Result",
    "TooLateError",
    "Traces",
    "check",
    "frame",
    "record",
    "rows",
]
