"""`pytest --clwitness` fails a run whose OpenCL driver reports bogus profiling counters.

`--clwitness-baseline` also fails the tests that became slower.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from ._program import Error, as_text, judge, run
from ._recording import Recording, record, silence
from ._regions import region
from ._verdict import ignoring
from ._views import diff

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
    group.addoption(
        "--clwitness-baseline",
        metavar="DIR",
        help="fail the tests whose device time is longer than in the traces in DIR",
    )
    group.addoption(
        "--clwitness-threshold",
        type=float,
        metavar="PERCENT",
        help="the least slowdown that fails a test (default: 2)",
    )
    for flag in _RUN_FLAGS:
        name = flag.replace("_", "-")
        group.addoption(
            f"--clwitness-{name}", action="store_true", help=f"as `clwitness run --{name}`"
        )


def _region_name(test: str) -> str:
    """The library keeps 256 bytes of a name, and long ids differ at their ends."""
    spelled = test.encode(errors="backslashreplace")
    if len(spelled) <= 256:
        return spelled.decode()
    return f"{spelled[:230].decode(errors='ignore')}...{hashlib.sha256(spelled).hexdigest()[:16]}"


class _Regions:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        with region(_region_name(item.nodeid)):
            yield


def _slowdowns(test: dict[str, Any]) -> Iterator[str]:
    """For an entry of the diff's `regions`."""
    for row in (test, *test.get("rows", ())):
        by = "host_" if row["host_change"] else ""
        if row[by + "change"] == "slower":
            ratio, low, high = (row[f"{by}ratio{end}"] for end in ("", "_low", "_high"))
            what = "The device time" if row is test else ascii(row["name"])
            yield f"{what} is {ratio:.2f} times the baseline's ({low:.2f} to {high:.2f})"


class _Baseline:
    def __init__(self, recording: Recording, files: list[Path]) -> None:
        self._recording = recording
        self._files = files
        self._passed: dict[str, pytest.TestReport] = {}
        self._summary = "Nothing was compared: no OpenCL call was recorded."

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            self._passed[_region_name(report.nodeid)] = report

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Iterator[None]:
        """All tests share one chance of a false alarm, so they are judged together."""
        yield
        if not self._recording.files:
            return
        try:
            threshold = session.config.option.clwitness_threshold
            result = diff(self._files, self._recording, threshold=threshold).json
        except Error as error:
            self._summary = f"The traces could not be compared: {error}"
            session.testsfailed += 1
            return
        counts: Counter[str] = Counter()
        for test in result["regions"]:
            if report := self._passed.get(test["name"]):
                reasons = list(_slowdowns(test))
                counts["slower" if reasons else test["host_change"] or test["change"]] += 1
                if reasons:
                    self._fail(report, "\n".join(reasons), session.config)
        found = ", ".join(f"{count} {change}" for change, count in counts.items())
        self._summary = f"Tests against the baseline: {found or 'none'}. {result['noise']}"

    @staticmethod
    def _fail(report: pytest.TestReport, reason: str, config: pytest.Config) -> None:
        terminal = config.pluginmanager.get_plugin("terminalreporter")
        if terminal and report in terminal.stats.get("passed", ()):
            terminal.stats["passed"].remove(report)
        report.outcome, report.longrepr = "failed", reason
        config.hook.pytest_runtest_logreport(report=report)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("clwitness baseline")
        terminalreporter.line(self._summary)


class _Witness:
    def __init__(self, recording: Recording, temporary: bool) -> None:
        self._recording = recording
        self._discard = temporary
        self._summary = ""

    def _judge(self, config: pytest.Config) -> bool:
        """Returns whether the run may pass."""
        if not self._recording.files:
            self._summary = f"Nothing was checked: no OpenCL call was recorded; {silence()}"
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
    if not (options.clwitness or options.clwitness_output or options.clwitness_baseline):
        return
    early_config.pluginmanager.register(_Regions())
    # A pytest-xdist worker inherits the recording, and its controller judges it.
    if "PYTEST_XDIST_WORKER" in os.environ:
        return
    baseline = []
    if options.clwitness_baseline is not None:
        # Listed now, since this run may be recorded into the same directory.
        baseline = sorted(Path(options.clwitness_baseline).absolute().glob("*.clwt"))
        if not baseline:
            raise pytest.UsageError(
                f"--clwitness-baseline: no trace in {options.clwitness_baseline}"
            )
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
    if temporary and recording.directory != Path(directory).resolve():
        temporary = False
        os.rmdir(directory)
    early_config.pluginmanager.register(_Witness(recording, temporary))
    if baseline:
        early_config.pluginmanager.register(_Baseline(recording, baseline))
