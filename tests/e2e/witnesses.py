"""Checks a proven finding as a driver's author would: from its witness alone, by subtraction."""

from fractions import Fraction

# No clock that counts nanoseconds is off by more.
MOST_DRIFT = Fraction(1, 100)
STATES = ["QUEUED", "SUBMIT", "START", "END", "COMPLETE"]


def signed_gap(earlier, later):
    return (later["value"] - earlier["value"] + 2**63) % 2**64 - 2**63


def host_allows(first, second, count_ns):
    """Whether an honest clock could have given both readings within their host windows."""
    span = signed_gap(first, second) * count_ns
    slack = abs(span) * MOST_DRIFT

    def gap(end, start):
        return None if end is None or start is None else end - start

    most = gap(second["host_latest"], first["host_earliest"])
    least = gap(second["host_earliest"], first["host_latest"])
    return (most is None or span - slack <= most) and (least is None or span + slack >= least)


def assert_witness_holds(finding, report):
    rule, witness = finding["rule"], finding["witness"]
    stamps = witness["stamps"]
    assert witness["argument"]

    if rule == "counter-unavailable":
        assert [stamp["state"] for stamp in stamps] in (["failed"], ["unwritten"], []), finding
        return

    first, second = stamps
    same_counter = (first["command"], first["counter"]) == (second["command"], second["counter"])
    if same_counter:
        assert rule == "counter-stale" and first["value"] != second["value"], finding
        return

    assert witness["device_ns"] == signed_gap(first, second), finding
    if rule == "counter-order":
        assert first["command"] == second["command"], finding
        assert STATES.index(first["counter"]) < STATES.index(second["counter"]), finding
        assert signed_gap(first, second) < 0, finding
    elif rule == "dependency-order" and first["counter"] == "END" and witness["host_min_ns"] == 0:
        assert first["command"] < second["command"], finding
        assert signed_gap(first, second) < 0, finding
    else:
        scale = (
            1 if rule == "clock-rate" else report["devices"][finding["device"]]["clock"]["scale"]
        )
        assert not host_allows(first, second, Fraction(scale)), finding
