"""The output of `clwitness check`, as objects."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from ._program import Traces, judge

Verdict = Literal["clean", "suspect", "faulty", "inconclusive"]
Level = Literal["proven", "suspect", "advice"]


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


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    commands: Commands
    devices: list[Device]
    findings: list[Finding]
    json: dict[str, Any] = field(repr=False)
    """All that the program printed, such as each device's trust table and clock."""


def _members(kind: Any, source: dict[str, Any]) -> dict[str, Any]:
    return {member.name: source[member.name] for member in fields(kind)}


def ignoring(rules: str | Iterable[str]) -> list[str]:
    return [f"--ignore={rule}" for rule in ([rules] if isinstance(rules, str) else rules)]


def check(traces: Traces, *, ignore: str | Iterable[str] = ()) -> Result:
    """Judges the counters. Findings of the rules in `ignore` do not count towards the verdict."""
    printed = json.loads(judge(traces, [*ignoring(ignore), "--format=json"]).stdout)
    devices = [Device(**_members(Device, device)) for device in printed["devices"]]
    findings = [
        Finding(**_members(Finding, finding | {"device": devices[finding["device"]]}))
        for finding in printed["findings"]
    ]
    commands = Commands(**_members(Commands, printed["commands"]))
    return Result(printed["verdict"], commands, devices, findings, printed)
