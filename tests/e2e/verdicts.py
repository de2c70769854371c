"""Recording the workload, and what the tests of verdicts require of every report."""

from concurrent.futures import ThreadPoolExecutor

from harness import PROGRAMS, accusations, check, driver, record
from witnesses import assert_witness_holds

ALL_COUNTERS = ["QUEUED", "SUBMIT", "START", "END", "COMPLETE"]


def record_workload(directory, env, workload, **options):
    """Runs the workload program with the words in `workload`; returns the traces' directory."""
    traces = directory / "traces"
    record(traces, PROGRAMS / "workload", *workload.split(), env=env, **options)
    return traces


def record_simulated(directory, script, workload, env=None):
    return record_workload(directory, driver("sim", directory, script) | (env or {}), workload)


def judge(traces):
    """The report of `check`, once each proven finding's witness has been checked on its own."""
    report = check(traces)
    for finding in report["findings"]:
        if finding["level"] == "proven":
            assert_witness_holds(finding, report)
    counts = report["commands"]
    parts = ("timed", "untimed", "failed", "pending", "lost")
    assert counts["enqueued"] == sum(counts[part] for part in parts)
    return report


def judge_simulated(directory, script, workload="mixed", env=None):
    return judge(record_simulated(directory, script, workload, env))


def judge_together(request, tmp_path_factory):
    """Runs the `script` and `workload` of each selected test that uses the calling fixture.

    The runs mostly sleep, so several go at once. Returns their futures, by those two parameters.
    """
    cases = [
        (item.callspec.params["script"], item.callspec.params["workload"])
        for item in request.session.items
        if item.module is request.module and request.fixturename in item.fixturenames
    ]
    with ThreadPoolExecutor(6) as pool:
        return {
            case: pool.submit(judge_simulated, tmp_path_factory.mktemp("case"), *case)
            for case in cases
        }


def rules_of(report):
    """The rule of each finding, advice included."""
    return [finding["rule"] for finding in report["findings"]]


def described(findings):
    return "\n".join(f"{one['rule']} x{one['count']}: {one['message']}" for one in findings)


def the_accusation(report, rule):
    """The one finding against the driver, which must be of `rule`."""
    findings = accusations(report)
    assert [finding["rule"] for finding in findings] == [rule], described(findings)
    return findings[0]


def assert_clean(report):
    assert not accusations(report), described(accusations(report))
    assert {device["verdict"] for device in report["devices"]} == {"clean"}
    assert report["verdict"] == "clean"
