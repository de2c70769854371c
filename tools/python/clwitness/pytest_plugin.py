"""`pytest --clwitness` fails a run whose OpenCL driver reports bogus profiling counters."""

from __future__ import annotations

import os
import shutil
import tempfile

import pytest

from ._program import Error, as_text, judge, run
from ._recording import Recording, record
from ._verdict import ignoring

_RUN_FLAGS = ("serialize", "repair", "call_sites", "sycl")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("clwitness")
    group.addoption(
        "--clwitness",
        action="store_true",
        help="record OpenCL calls, and fail if the driver's profiling counters are bogus",
    )
    group.addoption(
        "--clwitness-output",
        metavar="DIR",
        help="keep the traces in DIR (default: a temporary directory, kept only on failure)",
    )
    group.addoption(
        "--clwitness-fail-on",
        choices=("proven", "suspect", "program"),
        default="proven",
        help="the least level of finding that fails the run (default: proven), or 'program' to "
        "fail only when a counter that the tests read is wrong",
    )
    group.addoption(
        "--clwitness-ignore",
        action="append",
        default=[],
        metavar="RULE[:TYPE[:COUNTER]]",
        help="do not fail on this rule's findings; may be repeated",
    )
    for flag in _RUN_FLAGS:
        name = flag.replace("_", "-")
        group.addoption(
            f"--clwitness-{name}", action="store_true", help=f"as `clwitness run --{name}`"
        )


class _Witness:
    def __init__(self, recording: Recording, temporary: bool) -> None:
        self._recording = recording
        self._discard = temporary
        self._summary = ""

    def _judge(self, config: pytest.Config) -> bool:
        """Returns whether the run may pass."""
        if not self._recording.files:
            self._summary = "Nothing was checked: no OpenCL call was recorded."
            return True
        options = ignoring(config.option.clwitness_ignore)
        options.append(f"--fail-on={config.option.clwitness_fail_on}")
        try:
            result = judge(self._recording, options)
        except Error as error:
            self._summary = f"The traces could not be checked: {error}"
            return False
        self._summary = as_text(result.stdout).rstrip()
        return result.returncode != 1

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._judge(session.config):
            return
        self._discard = False
        self._summary += f"\n\nFAILED by --clwitness. The traces are in {self._recording.directory}"
        if session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("clwitness")
        terminalreporter.line(self._summary)

    def pytest_unconfigure(self) -> None:
        if self._discard:
            shutil.rmtree(self._recording.directory, ignore_errors=True)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Starts before any conftest.py, which may well create a context."""
    options = early_config.known_args_namespace
    # A pytest-xdist worker inherits the recording, and its controller judges it.
    if not options.clwitness or "PYTEST_XDIST_WORKER" in os.environ:
        return
    temporary = options.clwitness_output is None
    directory = tempfile.mkdtemp(prefix="clwitness-") if temporary else options.clwitness_output
    try:
        for rule in options.clwitness_ignore:
            run("explain", "--", rule.partition(":")[0])
        chosen = {flag: getattr(options, f"clwitness_{flag}") for flag in _RUN_FLAGS}
        recording = record(directory, **chosen)
    except Error as error:
        if temporary:
            shutil.rmtree(directory)
        raise pytest.UsageError(f"--clwitness: {error}") from error
    early_config.pluginmanager.register(_Witness(recording, temporary))
