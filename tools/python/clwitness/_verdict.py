"""The output of `clwitness check`, as objects."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from . import _display
from ._program import Traces, as_text, judge

Verdict = Literal["clean", "suspect", "faulty", "inconclusive"]
Level = Literal["proven", "suspect", "advice"]


@dataclass(frozen=True)
class ProgramReadings:
    """Whether the counters that the program itself read can be believed."""

    state: Literal["none", "confirmed", "calibrated", "unconfirmed", "wrong"]
    message: str


@dataclass(frozen=True)
class Commands:
    """How the commands ended. `enqueued` is the sum of the other five."""

    enqueued: int
    timed: int
    untimed: int
    failed: int
    pending: int
    lost: int


@dataclass(frozen=True)
class Device:
    name: str
    platform: str
    driver: str
    verdict: Verdict
    api: Literal["opencl", "sycl"] = "opencl"


@dataclass(frozen=True)
class Duration:
    """The driver's END - START, summed over one kernel or one other type of command.

    The true total lies between `at_least_ns` and `at_most_ns`, each None when it is unknown.
    """

    device: Device
    command_type: str
    name: str | None
    count: int
    state: Literal["confirmed", "calibrated", "corrected", "unconfirmed", "wrong"]
    total_ns: int | None
    at_least_ns: int | None
    at_most_ns: int | None
    net_total_ns: int | None = None
    """What the launches cost when nobody times them, give or take `net_error_ns`."""
    net_error_ns: int | None = None


@dataclass(frozen=True)
class Finding:
    """One cause, however many commands it touched."""

    rule: str
    level: Level
    device: Device
    count: int
    command_types: list[str]
    counters: list[str]
    message: str
    remedy: str
    ignored: bool
    witness: dict[str, Any] = field(repr=False)
    affects_durations: bool = False


@dataclass(frozen=True)
class Result:
    """`program_readings` judges the program's own numbers, and `verdict` the driver."""

    verdict: Verdict
    commands: Commands
    devices: list[Device]
    findings: list[Finding]
    json: dict[str, Any]
    """All that the program printed, such as each device's trust table and clock."""
    program_readings: ProgramReadings = ProgramReadings("none", "")
    durations: list[Duration] = field(default_factory=list)

    def _blocks(self) -> list[_display.Block]:
        durations = [
            [row.name or row.command_type.removeprefix("CL_COMMAND_"), f"{row.count:,}"]
            + [_display.duration(ns) for ns in (row.total_ns, row.at_least_ns, row.at_most_ns)]
            + [row.state]
            for row in sorted(self.durations, key=lambda row: -(row.total_ns or 0))
        ]
        return [
            self.program_readings.message,
            _display.Table(["", "count", "END - START", "at least", "at most", "state"], durations),
            f"The driver's verdict: {self.verdict}.",
            *(
                f"{'ignored' if finding.ignored else finding.level}: {finding.rule} on "
                f"{finding.device.name}. {finding.message} {finding.remedy}"
                for finding in self.findings
            ),
        ]

    def __repr__(self) -> str:
        shown = ("program_readings", "verdict", "commands", "devices", "findings")
        return "Result(" + ", ".join(f"{name}={getattr(self, name)!r}" for name in shown) + ")"

    def __str__(self) -> str:
        return _display.as_text(self._blocks())

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"text/plain": str(self), "text/html": _display.as_html(self._blocks())}


def _members(kind: Any, source: dict[str, Any]) -> dict[str, Any]:
    return {member.name: source.get(member.name) for member in fields(kind)}


def ignoring(rules: str | Iterable[str]) -> list[str]:
    return [f"--ignore={rule}" for rule in ([rules] if isinstance(rules, str) else rules)]


def check(traces: Traces, *, ignore: str | Iterable[str] = ()) -> Result:
    """Judges the counters. Findings of the rules in `ignore` do not count towards the verdict."""
    printed = json.loads(as_text(judge(traces, [*ignoring(ignore), "--format=json"]).stdout))
    devices = [Device(**_members(Device, device)) for device in printed["devices"]]

    def on_devices(kind: Any, key: str) -> list[Any]:
        rows = (row | {"device": devices[row["device"]]} for row in printed[key])
        return [kind(**_members(kind, row)) for row in rows]

    return Result(
        verdict=printed["verdict"],
        commands=Commands(**_members(Commands, printed["commands"])),
        devices=devices,
        findings=on_devices(Finding, "findings"),
        json=printed,
        program_readings=ProgramReadings(**_members(ProgramReadings, printed["program_readings"])),
        durations=on_devices(Duration, "durations"),
    )
