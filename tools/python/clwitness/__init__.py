"""Record OpenCL and SYCL programs, and read the traces. The `clwitness` program judges them."""

from ._notebook import load_ipython_extension
from ._program import Error, Traces
from ._recording import Recording, TooLateError, record
from ._regions import region
from ._rows import frame, rows
from ._verdict import Commands, Device, Duration, Finding, ProgramReadings, Result, check
from ._views import Diff, Page, Report, diff, report

__all__ = [
    "Commands",
    "Device",
    "Diff",
    "Duration",
    "Error",
    "Finding",
    "Page",
    "ProgramReadings",
    "Recording",
    "Report",
    "Result",
    "TooLateError",
    "Traces",
    "check",
    "diff",
    "frame",
    "load_ipython_extension",
    "record",
    "region",
    "report",
    "rows",
]
