"""`clwitness replay`: what it issues, what it says came back, and what it makes of a wild trace."""

import csv
import io
import statistics

import pytest
from harness import DATA, clwitness, driver
from live_runs import accused_rules, live
from verdicts import assert_clean, record_simulated, record_workload


def replay(directory, traces, name, script="", *arguments):
    return live("replay", directory, driver(name, directory, script), *arguments, traces)


def statuses(report):
    return {finding["rule"]: finding["status"] for finding in report["recorded"]["findings"]}


def rows_of(traces):
    return list(csv.DictReader(io.StringIO(clwitness("export", "--format", "csv", traces).stdout)))


def imported(directory, table):
    (directory / "table.csv").write_text(table)
    clwitness("import", directory / "table.csv", "-o", directory / "table.clwt")
    return directory / "table.clwt"


def test_issues_the_same_commands_with_like_durations_and_pauses(tmp_path):
    traces = record_simulated(tmp_path, "", "--rounds=3 --spin=2000000 --pause-us=20000 mixed svm")
    report = replay(tmp_path, traces, "sim", "kernel-unit=7ns", "-o", "new")
    before, after = rows_of(traces), rows_of(tmp_path / "new")

    def outline(rows):
        queues = list(dict.fromkeys(row["queue"] for row in rows))
        return [
            (row["command"], queues.index(row["queue"]), row["in_order"], row["bytes"])
            for row in rows
        ]

    def kernel_time(rows):
        kernels = [row for row in rows if "KERNEL" in row["command"]]
        return statistics.median(int(row["end"]) - int(row["start"]) for row in kernels)

    def long_gaps(rows):
        pairs = enumerate(zip(rows, rows[1:]))
        return {i for i, (a, b) in pairs if int(b["host_enter"]) - int(a["host_return"]) >= 20e6}

    assert_clean(report)
    assert outline(after) == outline(before)
    # The calibration is by the host's clock, which load disturbs.
    assert 1 / 5 < kernel_time(after) / kernel_time(before) < 5
    assert len(long_gaps(after) & long_gaps(before)) >= 5
    assert report["recorded"] == {"commands": len(before), "findings": []}
    assert report["runs"][0]["omitted"] == []


def test_says_which_findings_came_back(tmp_path):
    traces = record_simulated(tmp_path, "zero types=barrier swap types=write", "mixed")

    half_fixed = replay(tmp_path, traces, "sim", "swap types=write")
    assert statuses(half_fixed) == {"counter-placeholder": "gone", "counter-order": "came-back"}
    assert half_fixed["verdict"] == "faulty"

    text = clwitness("replay", traces, env=driver("pocl", tmp_path)).stdout
    assert text.count("gone") == 2


@pytest.mark.parametrize("script", ["reject types=barrier", "crash types=barrier"])
def test_a_finding_that_could_not_be_tested_is_not_called_gone(tmp_path, script):
    traces = record_simulated(tmp_path, "zero types=barrier", "mixed")
    report = replay(tmp_path, traces, "sim", script)

    assert statuses(report) == {"counter-placeholder": "not-tested"}
    assert report["verdict"] == "inconclusive"


def test_says_what_another_device_cannot_run(tmp_path):
    traces = record_simulated(tmp_path, "", "--rounds=3 mixed svm poll cancel")
    report = replay(tmp_path, traces, "oclgrind")

    assert_clean(report)
    (run,) = report["runs"]
    omitted = {one["command_type"]: one["count"] for one in run["omitted"]}
    assert omitted == {"CL_COMMAND_SVM_MEMCPY": 3, "CL_COMMAND_SVM_FREE": 3}
    assert run["commands"] + 6 == report["recorded"]["commands"]


def test_threads_with_user_events_do_not_deadlock(tmp_path):
    env = driver("pocl", tmp_path)
    traces = record_workload(
        tmp_path, env, "--rounds=4 --threads=3 --share=1 --barrier-lists=0 mixed random callback"
    )
    report = replay(tmp_path, traces, "pocl")

    assert_clean(report)
    assert any("several threads" in change for change in report["runs"][0]["changes"])


def test_each_device_goes_to_its_namesake_unless_one_is_chosen(tmp_path):
    traces = record_simulated(tmp_path, "name=a; name=b zero types=marker", "--rounds=4 mixed")
    script = "name=b zero types=marker; name=a"

    assert accused_rules(replay(tmp_path, traces, "sim", script)) == ["counter-placeholder"]
    assert_clean(replay(tmp_path, traces, "sim", script, "--device", "a"))


def test_a_choice_between_different_devices_is_refused(tmp_path):
    traces = record_simulated(tmp_path, "", "kernel")
    env = driver("sim", tmp_path, "name=gpu-a; name=gpu-b")
    result = clwitness("replay", "--device", "gpu", traces, env=env, status=2)

    assert '"gpu-a"' in result.stderr
    assert '"gpu-b"' in result.stderr


def test_of_a_long_trace_the_part_around_the_finding_is_replayed(tmp_path):
    table = "command,host_enter,host_return,host_done,queued,submit,start,end\n"
    for index in range(2000):
        at = 10**9 + index * 10**7
        late = index in range(1500, 1506)
        times = [0] * 4 if late else [at + 100, at + 200, at + 300, at + 407 + index % 7]
        row = ["BARRIER" if late else "MARKER", at, at + 1000, at + 2000, *times]
        table += ",".join(map(str, row)) + "\n"
    trace = imported(tmp_path, table)
    report = replay(tmp_path, trace, "sim", "zero types=barrier", "--duration", "300ms")

    assert statuses(report) == {"counter-placeholder": "came-back"}
    assert 20 < report["runs"][0]["commands"] < 40
    assert "too long" in report["runs"][0]["omitted"][0]["reason"]


def test_a_table_of_timings_can_be_replayed(tmp_path):
    trace = imported(tmp_path, (DATA / "tables" / "ticks-as-nanoseconds.csv").read_text())

    assert statuses(replay(tmp_path, trace, "sim", "rate=3/125")) == {"clock-rate": "came-back"}
    assert statuses(replay(tmp_path, trace, "sim")) == {"clock-rate": "gone"}


def test_absurd_sizes_and_times_are_capped(tmp_path):
    year = 365 * 86400 * 10**9 + 1234567
    table = (
        "command,name,bytes,host_enter,host_return,host_done,start,end\n"
        f"WRITE_BUFFER,,{2**62},1000,2000,9000,3000,4000\n"
        "ACQUIRE_GL_OBJECTS,,,10000,11000,19000,13000,14000\n"
        f"NDRANGE_KERNEL,#error,,20000,21000,{year},22000,{year - 1000}\n"
        f"MARKER,,,{2 * year},{2 * year + 900},{2 * year + 950},{2 * year + 1},{2 * year + 2}\n"
    )
    (run,) = replay(tmp_path, imported(tmp_path, table), "sim")["runs"]

    assert (run["ending"], run["commands"]) == ("finished", 3)
    assert len(run["changes"]) == 2
    assert run["omitted"][0]["command_type"] == "CL_COMMAND_ACQUIRE_GL_OBJECTS"


def test_a_trace_with_nothing_to_replay_is_an_error(tmp_path):
    trace = imported(tmp_path, "command,start,end\nACQUIRE_GL_OBJECTS,10,20\n")
    result = clwitness("replay", trace, env=driver("sim", tmp_path), status=2)

    assert "no command that can be replayed" in result.stderr
