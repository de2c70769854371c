"""A cut trace is read up to the cut, and damage is reported as damage, never as a fault."""

import json
import random

import pytest
from harness import accusations, check, clwitness, exhaustive
from trace_format import SEALED_FROM, chunk_places, parse
from verdicts import record_simulated, the_accusation


def recorded_bytes(directory, script, workload):
    (trace,) = record_simulated(directory, script, workload).iterdir()
    return trace.read_bytes()


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    """A closed trace whose writers name each other's events and queues."""
    workload = "--threads=2 --share=1 --rounds=1 --profile=1 mixed callback read-times random"
    return recorded_bytes(tmp_path_factory.mktemp("honest"), "; tick=52", workload)


def check_bytes(tmp_path, data):
    trace = tmp_path / "changed.clwt"
    trace.write_bytes(data)
    return check(trace)


def flipped(data, offset, bit):
    return data[:offset] + bytes([data[offset] ^ 1 << bit]) + data[offset + 1 :]


def sealed_offsets(data):
    places = chunk_places(data)
    return [at for place in places for at in range(place.body + SEALED_FROM, place.sealed_end)]


def test_intact_trace_is_whole(tmp_path, honest):
    report = check_bytes(tmp_path, honest)

    assert (report["verdict"], report["complete"], report["damaged"]) == ("clean", True, False)


@pytest.mark.parametrize("count", [60, pytest.param(2000, marks=exhaustive)])
def test_cut_trace_is_read_up_to_the_cut(tmp_path, honest, count):
    places = chunk_places(honest)
    edges = [at for place in places for at in (place.begin, place.body, place.body + SEALED_FROM)]
    cuts = random.Random(1).sample(sealed_offsets(honest), count) + edges + [len(honest) - 1]

    timed = []
    for cut in sorted(cuts):
        report = check_bytes(tmp_path, honest[:cut])
        assert accusations(report) == [], cut
        assert (report["complete"], report["damaged"]) == (False, False), cut
        timed.append(report["commands"]["timed"])

    assert timed == sorted(timed)
    assert len(set(timed)) > 4 * len(places), "a cut chunk is read too"
    assert timed[-1] == check_bytes(tmp_path, honest)["commands"]["timed"]


def test_fault_before_the_cut_is_still_found(tmp_path):
    data = recorded_bytes(tmp_path, "swap types=kernel only=2", "mixed")
    offsets = sealed_offsets(data)
    report = check_bytes(tmp_path, data[: offsets[len(offsets) * 3 // 4]])

    assert the_accusation(report, "counter-order")["count"] == 1
    assert not report["complete"]


@pytest.mark.parametrize("count", [60, pytest.param(3000, marks=exhaustive)])
def test_flipped_bit_in_a_record_is_reported_as_damage(tmp_path, honest, count):
    choose = random.Random(2)
    for offset in choose.sample(sealed_offsets(honest), count):
        report = check_bytes(tmp_path, flipped(honest, offset, choose.randrange(8)))
        assert accusations(report) == [], offset
        assert report["damaged"], offset


@pytest.mark.parametrize(
    "bits", [[0], pytest.param(range(1, 8), marks=exhaustive)], ids=["low", "rest"]
)
def test_flipped_bit_in_the_framing_accuses_nobody_and_loses_nothing_silently(
    tmp_path, honest, bits
):
    first, *_, last = chunk_places(honest)
    in_header = range(honest.index(b"trace") + 48)
    around_chunks = [
        at
        for place in (first, last)
        for span in (
            (place.begin, place.body + SEALED_FROM),
            (place.sealed_end, place.sealed_end + 4),
        )
        for at in range(*span)
    ]
    intact = check_bytes(tmp_path, honest)

    trace = tmp_path / "changed.clwt"
    for offset, bit in ((at, bit) for at in (*in_header, *around_chunks) for bit in bits):
        trace.write_bytes(flipped(honest, offset, bit))
        result = clwitness("check", "--format", "json", trace, status=None)
        if result.returncode == 2:
            assert offset in in_header
            continue
        report = json.loads(result.stdout)
        assert accusations(report) == [], (offset, bit)
        assert not report["complete"] or report["commands"] == intact["commands"], (offset, bit)


def test_damage_stays_in_its_chunk(tmp_path):
    data = recorded_bytes(tmp_path, "", "--spin=0 --burst=500 --rounds=60 kernels")
    places = chunk_places(data)
    middle = len(places) // 2
    assert 0 < middle < len(places) - 1
    records = parse(data).chunks[middle].records
    enqueues = sum(record.HasField("enqueue") for record in records)

    report = check_bytes(tmp_path, flipped(data, places[middle].sealed_end - 100, 3))

    assert accusations(report) == []
    assert report["commands"]["enqueued"] == 30000
    assert report["commands"]["lost"] + report["commands"]["pending"] >= enqueues
    assert report["commands"]["timed"] >= 30000 - enqueues - 2 * 500


@pytest.mark.parametrize("mishap", ["zeroed page", "chunk twice", "chunk missing", "two traces"])
def test_mishap_in_copying_accuses_nobody(tmp_path, honest, mishap):
    place = chunk_places(honest)[1]
    before, chunk, after = (
        honest[: place.begin],
        honest[place.begin : place.end],
        honest[place.end :],
    )
    if mishap == "two traces":
        data = honest + recorded_bytes(tmp_path, "epoch=5s", "--threads=5 --rounds=2 mixed")
    else:
        data = {
            "zeroed page": before + bytes(4096) + (chunk + after)[4096:],
            "chunk twice": honest + chunk,
            "chunk missing": before + after,
        }[mishap]

    report = check_bytes(tmp_path, data)

    assert accusations(report) == []
    assert not report["complete"]
