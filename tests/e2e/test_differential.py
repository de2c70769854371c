"""Seeded random call sequences, valid and invalid, give the same answers traced as bare."""

import pytest
from attaching import WAYS, same_as_bare
from harness import HEAVY, PROGRAMS, accusations, driver

SEEDS = 40 if HEAVY else 10  # bare PoCL 3.1 crashes on seed 45

# What each driver survives, or keeps steady, when bare.
OPTIONS = {
    "sim": ["counts"],
    "pocl": [],
    "rusticl": ["reckless"],
    "oclgrind": ["valid-waits"],
    "pocl7": [],
    "intel": ["valid-waits"],
}


def compare(name, way, env, tmp_path):
    command = (PROGRAMS / "differential", 1, SEEDS, 300, *OPTIONS[name])
    output, report = same_as_bare(way, env, tmp_path, *command)
    accepted = int(output.split()[-1])
    assert accepted > 50 * SEEDS
    assert report["commands"]["enqueued"] - report["commands"]["failed"] == accepted
    assert report["commands"]["lost"] == 0
    assert not name.startswith("pocl") or accusations(report) == []


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", [name for name in OPTIONS if name != "sim"])
def test_real_drivers(name, way, tmp_path):
    compare(name, way, driver(name, tmp_path), tmp_path)


@pytest.mark.sanitize
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "script", ["", "always-profile", "version=1.2", "refuse-profiling", "lazy", "synchronous"]
)
def test_simulated_driver_and_its_quirks(script, way, tmp_path):
    compare("sim", way, driver("sim", tmp_path, script), tmp_path)


@pytest.mark.sanitize
@pytest.mark.parametrize("sample", [0, 3])
def test_sampling(sample, tmp_path):
    compare("sim", "layer", driver("sim", tmp_path) | {"CLWITNESS_SAMPLE": sample}, tmp_path)


@pytest.mark.sanitize
def test_attached_both_ways(tmp_path):
    compare("sim", "layer+shim", driver("sim", tmp_path), tmp_path)
