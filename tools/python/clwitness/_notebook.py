"""`%load_ext clwitness` and `%%clwitness`, for IPython and Jupyter."""

from __future__ import annotations

import atexit
import itertools
import os
import shutil
import tempfile
from typing import Any

from ._program import Error
from ._recording import Recording, current, record
from ._regions import region
from ._views import report


def _start_recording() -> Recording:
    if recording := current():
        return recording
    directory = os.environ.get("CLWITNESS_OUTPUT")
    if not directory:
        directory = tempfile.mkdtemp(prefix="clwitness-")
        atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return record(directory, call_sites=True)


_cell_numbers = itertools.count(1)


def load_ipython_extension(shell: Any) -> None:
    """Starts recording, unless `record` has, and adds the cell magic."""
    from IPython.core.error import UsageError
    from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring
    from IPython.display import display

    try:
        recording = _start_recording()
    except Error as error:
        raise UsageError(str(error)) from None

    def clwitness(line: str, cell: str) -> None:
        """Runs the cell, and shows where its OpenCL time went."""
        options = parse_argstring(clwitness, line)
        name = f"cell {next(_cell_numbers)}"
        with region(name):
            outcome = shell.run_cell(cell)
        # IPython has shown the traceback. Raising again stops "Run All", as any failed cell does.
        if not outcome.success:
            raise UsageError("the cell failed, so there is no report")
        try:
            result = report(recording, region=name)
            display(result.page() if options.page else result)
        except Error as error:
            raise UsageError(str(error)) from None
        if options.output:
            shell.user_ns[options.output] = result

    argument("--page", action="store_true", help="show the page with the timeline")(clwitness)
    argument("-o", "--output", metavar="NAME", help="keep the Report in this variable")(clwitness)
    shell.register_magic_function(magic_arguments()(clwitness), "cell")
