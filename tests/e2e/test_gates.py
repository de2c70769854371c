"""What a driver team's CI needs: narrowed --ignore, baselines, --fail-on and JUnit."""

from xml.etree import ElementTree

import pytest
from harness import check, clwitness
from tables import COUNTERS, HOSTILE_NAMES, honest_rows, imported

MARKER = {"command": "MARKER", "name": ""}


def trace_with(directory, markers=("queued", "submit"), kernels=(), device="GPU"):
    """Every other command is a marker. The named counters are 0."""
    directory.mkdir(exist_ok=True)
    rows = honest_rows([1_000_000 + 70_001 * index for index in range(24)], device=device)
    rows[::2] = [row | MARKER | dict.fromkeys(markers, 0) for row in rows[::2]]
    rows[1::2] = [row | dict.fromkeys(kernels, 0) for row in rows[1::2]]
    return imported(directory, rows)


@pytest.mark.parametrize(
    ("narrowings", "kernels", "verdict"),
    [
        ([""], COUNTERS, "clean"),
        ([":MARKER"], [], "clean"),
        ([":MARKER"], COUNTERS, "faulty"),
        ([":BARRIER"], [], "faulty"),
        ([":MARKER:QUEUED"], [], "faulty"),
        ([":marker:queued", ":CL_COMMAND_MARKER:SUBMIT"], [], "clean"),
        ([":MARKER", "::SUBMIT"], ["submit"], "clean"),
        ([":MARKER", "::SUBMIT"], ["queued"], "faulty"),
    ],
)
def test_a_finding_is_ignored_only_when_all_of_it_is(tmp_path, narrowings, kernels, verdict):
    flags = [f"--ignore=counter-placeholder{narrowing}" for narrowing in narrowings]
    assert check(*flags, trace_with(tmp_path, kernels=kernels))["verdict"] == verdict


@pytest.mark.parametrize(
    ("ignored", "cause"),
    [
        ("counter-order:MARKR", "MARKR"),
        ("counter-order:MARKER:BEGIN", "BEGIN"),
        ("counter-order:a:b:c", "RULE[:TYPE[:COUNTER]]"),
    ],
)
def test_a_misspelt_narrowing_is_refused(tmp_path, ignored, cause):
    assert cause in clwitness("check", "--ignore", ignored, trace_with(tmp_path), status=2).stderr


@pytest.mark.parametrize(
    ("later", "status"),
    [
        ({}, 0),
        ({"markers": ["submit"]}, 0),
        ({"markers": COUNTERS}, 1),
        ({"kernels": ["submit"]}, 1),
        ({"device": "another GPU"}, 1),
    ],
)
def test_a_baseline_fails_only_on_something_new(tmp_path, later, status):
    known = clwitness("check", "--format", "json", trace_with(tmp_path / "a"), status=1).stdout
    baseline = tmp_path / "known.json"
    baseline.write_text(known, encoding="utf-16")  # as PowerShell saves it
    clwitness("check", "--baseline", baseline, trace_with(tmp_path / "b", **later), status=status)


def test_a_baseline_of_another_kind_is_refused(tmp_path):
    trace = trace_with(tmp_path)
    assert "--format json" in clwitness("check", "--baseline", trace, trace, status=2).stderr


def junit(*arguments, status):
    text = clwitness("check", "--format", "junit", *arguments, status=status).stdout
    return ElementTree.fromstring(text)


def test_junit_fails_the_cases_that_fail_the_run(tmp_path):
    trace = trace_with(tmp_path)

    (failed,) = junit(trace, status=1).findall(".//testcase[failure]")
    assert (failed.get("classname"), failed.get("name")) == ("GPU", "counter-placeholder")
    known = junit("--ignore", "counter-placeholder:MARKER", trace, status=0)
    assert known.findall(".//failure") == []
    assert known.find(".//testcase[@name='counter-placeholder']/skipped") is not None
    for suite in known:
        assert int(suite.get("tests")) == len(suite)
        assert int(suite.get("skipped")) == len(suite.findall(".//skipped"))


def test_names_stay_text_in_junit(tmp_path):
    name = "<a & b>]]>\x1b\ufffe\uffff" + "".join(HOSTILE_NAMES)
    suites = junit(trace_with(tmp_path, device=name), status=1)
    assert suites[1].get("name").startswith("<a & b>]]>")
