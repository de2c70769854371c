"""`export`: tables that keep every digit and every finding, and Perfetto timelines."""

import io
import json
import re
import sys

import perfetto_ui
import pytest
from harness import DATA, PROGRAMS, ROOT, check, clwitness, driver, optional_path, record, run
from perfetto_trace import Timeline
from tables import (
    COUNTERS,
    HOSTILE_NAMES,
    TIMES,
    accused,
    exported_rows,
    honest_rows,
    imported,
    known_rows,
    parse,
    round_trip,
    save,
)

KNOWN_TABLES = sorted(path.stem for path in (DATA / "tables").glob("*.csv"))


def workload(tmp_path, script, *steps, name="sim"):
    traces = tmp_path / "traces"
    record(traces, PROGRAMS / "workload", *steps, env=driver(name, tmp_path, script))
    return traces


def export(tmp_path, kind, *traces):
    clwitness("export", "--format", kind, "-o", tmp_path / "export", *traces)
    return (tmp_path / "export").read_bytes()


def timeline(tmp_path, *traces):
    return Timeline(export(tmp_path, "perfetto", *traces))


@pytest.mark.parametrize("name", KNOWN_TABLES)
def test_a_table_comes_back_digit_for_digit(tmp_path, name):
    rows = known_rows(name)
    trace = imported(tmp_path, rows)
    again = parse(export(tmp_path, "csv", trace).decode())
    assert [{column: row[column] for column in rows[0]} for row in again] == rows
    assert accused(round_trip(tmp_path, trace)) == accused(trace)


def test_csv_and_json_lines_agree(tmp_path):
    traces = workload(tmp_path, "epoch=-20ms", "--rounds=1")

    def as_cell(value):
        if isinstance(value, list):
            return " ".join(map(str, value))
        return "" if value is None else value if isinstance(value, str) else json.dumps(value)

    rows = exported_rows(traces)
    assert len(rows) == check(traces)["commands"]["enqueued"]
    assert any(row["wait_list"] for row in rows)
    assert {row["in_order"] for row in rows} == {True, False}
    cells = [{column: as_cell(value) for column, value in row.items()} for row in rows]
    assert parse(export(tmp_path, "csv", traces).decode()) == cells


def test_duration_is_never_the_discredited_number(tmp_path):
    def judged(name):
        return exported_rows(imported(tmp_path, known_rows(name)))

    write, _, kernel = judged("zero-copy-write-finished")[:3]
    assert (write["basis"], write["finding"]) == ("host-bound", "outside-host-window")
    assert write["duration"] == 183_641
    assert (kernel["basis"], kernel["finding"], kernel["duration"]) == (
        "measured",
        None,
        38_684_083,
    )
    ticks = judged("ticks-as-nanoseconds")[0]
    assert (ticks["basis"], ticks["duration"]) == ("corrected", 37_000_000)


@pytest.mark.parametrize(
    ("script", "rule"),
    [
        ("zero types=barrier", "counter-placeholder"),
        ("swap types=kernel only=3", "counter-order"),
        ("late=80s types=write counters=end,complete only=2", "outside-host-window"),
        ("rate=3/125", "clock-rate"),
        ("rate=1000", "clock-rate"),
        ("ignore-waits types=kernel", "dependency-order"),
    ],
)
def test_export_and_import_keep_a_finding(tmp_path, script, rule):
    traces = workload(tmp_path, script, "--spin=2000000", "--rounds=4")
    assert rule in [found for found, _, _ in accused(traces)]
    assert rule in [found for found, _, _ in accused(round_trip(tmp_path, traces))]


@pytest.mark.parametrize(
    ("script", "steps"),
    [
        ("follow=realtime tick=32 resolution=1000", "mixed"),
        ("name=twin ; name=twin", "mixed"),
        ("", "--threads=3 --share=1 --rounds=3 mixed random"),
        ("", "kernel cancel command-buffers svm callback poll"),
        ("fail types=kernel every=5", "--rounds=3 kernels"),
        ("batch", "mixed"),
    ],
)
def test_export_and_import_make_no_finding(tmp_path, script, steps):
    traces = workload(tmp_path, script, *steps.split())
    again = round_trip(tmp_path, traces)
    assert accused(again) == []
    assert check(again)["commands"]["timed"] == check(traces)["commands"]["timed"] > 0


@pytest.mark.parametrize("bend", ["step,300,-5000", "slew,0,83333,400", "suspend,300,60000"])
def test_a_disturbed_system_clock_makes_no_finding_either(tmp_path, bend):
    steps = [f"--bend={bend}", "--rounds=8", "--pause-us=130000", "kernel", "kernels"]
    traces = workload(tmp_path, "follow=realtime", *steps)
    assert any(row["clock_disturbed"] and row["end"] for row in exported_rows(traces))
    assert accused(round_trip(tmp_path, traces)) == []


@pytest.mark.parametrize("name", ["pocl", "rusticl"])
def test_a_real_driver_is_judged_alike_after_the_round_trip(tmp_path, name):
    traces = workload(tmp_path, "", "--rounds=3", "kernel", "kernels", "writes", name=name)
    assert accused(round_trip(tmp_path, traces)) == accused(traces)


def test_the_nvidia_recording_is_judged_alike_after_the_round_trip(tmp_path):
    trace = DATA / "nvidia-h100.clwt"
    assert accused(round_trip(tmp_path, trace)) == accused(trace) != []


def test_a_failed_command_has_no_counters(tmp_path):
    rows = exported_rows(workload(tmp_path, "", "--rounds=1", "kernel", "cancel"))
    failed = [row for row in rows if row["outcome"] == "failed"]
    assert failed
    assert all(row[column] is None for row in failed for column in [*COUNTERS, "duration"])


def test_the_clocks_of_two_files_stay_apart(tmp_path):
    traces = [
        imported(tmp_path, honest_rows([1_000_003] * 8, device=label, epoch=epoch), name=str(epoch))
        for label, epoch in [("GPU", 11), ("GPU #2", 10**12 + 1), ("GPU", 10**14 + 1)]
    ]
    rows = exported_rows(*traces)
    labels = sorted({(row["device"], row["queue"]) for row in rows})
    assert labels == [("GPU", "q0"), ("GPU #2", "q0 #2"), ("GPU #3", "q0 #3")]
    assert [row["id"] for row in rows] == list(range(24))
    assert accused(round_trip(tmp_path, *traces)) == []


def test_a_filtered_export_keeps_the_right_dependencies(tmp_path):
    rows = honest_rows([1_000_003] * 4)
    for row, number, waits in zip(rows, [10, 11, 20, 21], ["", "10", "11 15", "10 20"]):
        row.update(id=number, wait_list=waits)
    again = exported_rows(imported(tmp_path, rows))
    assert [row["wait_list"] for row in again] == [[], [0], [1], [0, 2]]


def test_names_stay_text(tmp_path):
    rows = honest_rows([1_000_003] * len(HOSTILE_NAMES), device="=GPU")
    # As in any table, a formula's own leading apostrophe has to be doubled.
    for row, name in zip(rows, HOSTILE_NAMES):
        row["name"] = name.replace("'=", "''=")
    quoted = io.StringIO()
    for row in [dict(zip(rows[0], rows[0])), *rows]:
        print(*('"' + str(c).replace('"', '""') + '"' for c in row.values()), sep=",", file=quoted)
    trace = imported(tmp_path, quoted.getvalue(), name="@program")

    for copy in [trace, round_trip(tmp_path, trace)]:
        assert [row["name"] for row in exported_rows(copy)] == HOSTILE_NAMES
    for kind in ("csv", "jsonl"):
        assert "\x1b" not in clwitness("export", "--format", kind, trace).stdout
    cells = [
        cell for row in parse(export(tmp_path, "csv", trace).decode()) for cell in row.values()
    ]
    assert "'=GPU" in cells
    assert not [cell for cell in cells if cell.lstrip(" ").startswith(tuple("=+-@\t\r\n"))]
    assert [item.name for item in timeline(tmp_path, trace).of("command")] == HOSTILE_NAMES


def documented(language, containing):
    """The code block of the manual that holds some text."""
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    blocks = re.findall(f"```{language}\n(.*?)```", manual, re.S)
    (block,) = [text for text in blocks if containing in text]
    return block


def test_the_documented_pandas_lines_keep_every_digit(tmp_path, monkeypatch):
    pytest.importorskip("pandas")
    rows = known_rows("nvidia-h100")
    rows[1]["complete"] = ""
    rows[4] |= dict.fromkeys(COUNTERS, str(2**64 - 1))
    save(tmp_path / "run.csv", export(tmp_path, "csv", imported(tmp_path, rows)))
    monkeypatch.chdir(tmp_path)
    scope = {}
    exec(documented("python", "pandas.read_csv"), scope)
    again = parse(scope["table"].to_csv())
    assert [[row[c] for c in TIMES] for row in again] == [[row[c] for c in TIMES] for row in rows]


def test_the_documented_pyopencl_lines_log_a_table(tmp_path):
    pytest.importorskip("pyopencl")
    script = save(tmp_path / "log.py", documented("python", "timings.csv"))
    run(sys.executable, script, cwd=tmp_path, env=driver("pocl", tmp_path))
    report = check(imported(tmp_path, (tmp_path / "timings.csv").read_bytes()))
    assert (report["verdict"], report["commands"]["timed"]) == ("clean", 20)


def test_perfetto_joins_each_call_to_its_command(tmp_path):
    traces = workload(tmp_path, ";", "--rounds=2", "--threads=2", "mixed", "read-times")
    rows = exported_rows(traces)
    drawn = timeline(tmp_path, traces)
    calls = {call.args["id"]: call for call in drawn.of("call") if call.flows_to}
    assert len(calls) == len(drawn.of("command")) == len(rows)
    for row in rows:
        call = calls[row["id"]]
        (command,) = call.flows_to
        assert (call.name, call.begin, call.end) == (
            row["function"],
            row["host_enter"],
            row["host_return"],
        )
        assert command.name == (row["name"] or row["command"])
        assert command.track == f"{row['queue']} on {row['device']}"
        assert command.end - command.begin == row["end"] - row["start"]
        assert [command.args[counter] for counter in COUNTERS] == [row[c] for c in COUNTERS]
        assert command.end <= row["host_done"] + 2 * command.args["alignment_error"] + 1
    assert {"clFinish", "clGetEventProfilingInfo"} <= {call.name for call in drawn.of("call")}
    assert list(drawn.processes.values()) == ["workload"]


def test_perfetto_draws_a_bogus_command_inside_its_host_window(tmp_path):
    drawn = timeline(tmp_path, imported(tmp_path, known_rows("zero-copy-write-finished")))
    write = drawn.of("host-bound")[0]
    assert write.name == "WRITE_BUFFER [outside-host-window]"
    assert (write.begin, write.end - write.begin) == (drawn.of("call")[0].begin, 183_641)
    assert write.args["end"] - write.args["start"] == 40_070_000
    assert {item.name for item in drawn.of("command")} == {"saxpy"}
    (finding,) = drawn.of("finding")
    assert (finding.name, finding.args["level"]) == ("outside-host-window", "proven")


@pytest.mark.parametrize("name", KNOWN_TABLES)
def test_perfetto_keeps_two_copies_of_a_run_apart(tmp_path, name):
    copies = [imported(tmp_path, known_rows(name), name=copy) for copy in "ab"]
    drawn = timeline(tmp_path, *copies)
    assert sorted(drawn.processes.values()) == ["a.csv", "b.csv"]
    assert len(drawn.of("finding")) == 2 * len(check(copies[0])["findings"])


def test_perfetto_loses_no_command_of_a_deep_batch(tmp_path):
    traces = workload(tmp_path, "swap lazy", "--rounds=1", "--burst=100", "kernels")
    assert len(timeline(tmp_path, traces).of("host-bound")) == len(exported_rows(traces)) >= 100


def test_perfetto_takes_any_number_of_names(tmp_path):
    rows = [{"name": f"k{n}", "start": 100 * n + 7, "end": 100 * n + 50} for n in range(17_000)]
    names = [item.name for item in timeline(tmp_path, imported(tmp_path, rows)).of("command")]
    assert names == [row["name"] for row in rows]


def test_a_real_perfetto_loads_everything_without_complaint(tmp_path):
    optional_path("CLWITNESS_TEST_PERFETTO_UI")
    steps = ["--rounds=2", "--threads=2", "--spin=300000", "mixed", "read-times", "callback"]
    traces = workload(tmp_path, "zero types=barrier", *steps)
    drawn = timeline(tmp_path, traces, imported(tmp_path, known_rows("zero-copy-write-finished")))
    complaints, slices, flows, counters = perfetto_ui.query(
        tmp_path / "export",
        tmp_path / "perfetto.png",
        # Some signs of a malformed trace have the severity `info`.
        "select name, value from stats where value > 0 and (severity != 'info' "
        "or name glob '*error*' or name glob '*invalid*' or name glob 'flow_*')",
        "select name, category, ts, dur from slice",
        "select count(*) from flow join slice on slice.id = slice_out where category = 'call'",
        "select display_value from args join slice using (arg_set_id) "
        "where key = 'debug.start' and category != 'call'",
    )
    assert complaints == []
    expected = [[s.name, s.category, str(s.begin), str(s.end - s.begin)] for s in drawn.slices]
    assert sorted(slices) == sorted(expected)
    commands = drawn.of("command") + drawn.of("host-bound")
    assert flows == [[str(len(commands))]]
    assert sorted(counters) == sorted([str(command.args["start"])] for command in commands)


def test_a_failed_export_leaves_files_as_they_were(tmp_path):
    trace = imported(tmp_path, known_rows("honest-loop"))
    output = save(tmp_path / "out.csv", "earlier")
    foreign = save(tmp_path / "foreign.clwt", "no trace")
    clwitness("export", "--format", "csv", "-o", output, trace, foreign, status=2)
    assert output.read_text() == "earlier"
    assert clwitness("export", "--format", "csv", foreign, status=2).stdout == ""
    assert (
        "overwrite" in clwitness("export", "--format", "csv", "-o", trace, trace, status=2).stderr
    )


def test_an_incomplete_trace_is_exported_with_a_warning(tmp_path):
    trace = imported(tmp_path, honest_rows([1_003] * 3000))
    save(trace, trace.read_bytes()[:200_000])
    result = clwitness("export", "--format", "jsonl", trace)
    assert 0 < result.stdout.count("\n") < 3000
    assert "cut short" in result.stderr
