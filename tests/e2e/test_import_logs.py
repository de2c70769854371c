"""`import` on other tools' logs, as those tools write them."""

import json
import random
import re
from collections import Counter

import pytest
from harness import DATA, PROGRAMS, SYSTEM_LOADER, check, clwitness, driver, optional_path, run
from tables import accused, exported_rows, imported, save

LOGS = DATA / "logs"
KERNEL = "NDRANGE_KERNEL"


def log(name):
    return (LOGS / name).read_text()


def durations(tmp_path, text):
    rows = exported_rows(imported(tmp_path, text))
    return [(row["command"], row["name"], row["end"] - row["start"]) for row in rows]


UNITRACE = [
    ("WRITE_BUFFER", None, 149_040),
    ("WRITE_BUFFER", None, 122_960),
    (KERNEL, "work", 2_858_400),
    ("READ_BUFFER", None, 223_440),
]
WORK = [(KERNEL, "work", 4_843_296)]
LABELLED = [("UNKNOWN", None, duration) for duration in (150_500, 150_416, 150_999)]
PRINTOUT = log("label-per-line.txt")
CHROME_EVENTS = json.loads(log("intercept-trace.json").rstrip(",\n") + "]")


def as_onetrace(text):
    text = re.sub(r"Thread 1 Device (\w+) :", r"Device Timeline (queue: \1):", text)
    return text.replace("[ns]", "[ns] =").replace("(append)", "(queued)")


def reordered(order):
    blocks = [block.splitlines() for block in PRINTOUT.split("\n\n")]
    return "\n\n".join("\n".join(block[index] for index in order) for block in blocks) + "\n"


SPELLINGS = {
    "unitrace": (log("unitrace-timeline.txt"), UNITRACE),
    "onetrace": (as_onetrace(log("unitrace-timeline.txt")), UNITRACE),
    "UTF-16 from PowerShell": (log("unitrace-timeline.txt").encode("utf-16"), UNITRACE),
    "intercept": (log("intercept-log.txt"), WORK),
    "older intercept": (log("intercept-log.txt").replace("for work", "for call 3 to work"), WORK),
    "after long settings": ("Control X is set\n" * 5000 + log("intercept-log.txt"), WORK),
    "from a web page": (log("intercept-log.txt").replace(" ", "\xa0 "), WORK),
    "in colour": (log("intercept-log.txt").replace("work", "\x1b[1;32mwork\x1b[0m"), WORK),
    "with prefixes": (re.sub("(?m)^D", "[ci] 12:01 D", log("intercept-log.txt")), WORK),
    "open JSON": (log("intercept-trace.json"), WORK),
    "JSON on one long line": (json.dumps(CHROME_EVENTS[:2] * 4000 + CHROME_EVENTS[2:]), WORK),
    "JSON object": (json.dumps({"traceEvents": CHROME_EVENTS}, indent=2), WORK),
    "labels": (PRINTOUT, LABELLED),
    "labels among output": ("Start: 1\n" + PRINTOUT.replace("\n", "\nqueue 0 ok\n"), LABELLED),
    "labels on one line": (re.sub(r"\n(?=\w+ *:)", " ns, ", PRINTOUT), LABELLED),
    "labels as variables": (re.sub(r"(\w+) *: ", r"ev\1Time=", PRINTOUT), LABELLED),
    "labels in another order": (reordered([2, 3, 0, 1]), LABELLED),
    "labels and differences": (PRINTOUT.replace("\n\n", "\nstart -> end: 150\n\n"), LABELLED),
    "labels cut at the head": (PRINTOUT.split("\n", 2)[2], LABELLED[1:]),
    "labels cut in a number": (PRINTOUT[:-4], LABELLED[:2]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_honest_log_is_read_and_not_accused(tmp_path, spelling):
    text, expected = SPELLINGS[spelling]
    assert durations(tmp_path, text) == expected
    assert accused(imported(tmp_path, text)) == []


@pytest.mark.parametrize(
    ("name", "excess"), [("cts-profiling.txt", 15_652_030), ("rocprof-result.csv", 23_255_551_966)]
)
def test_a_fault_in_a_log_is_proven_without_importing_it_first(name, excess):
    (finding,) = check(LOGS / name)["findings"]
    assert (finding["rule"], finding["level"], finding["count"]) == ("counter-order", "proven", 1)
    assert f"{excess:,}" in finding["witness"]["argument"]
    assert finding["witness"]["file"] == str(LOGS / name)


def test_report_takes_a_log():
    assert "2.86 ms" in clwitness("report", LOGS / "unitrace-timeline.txt").stdout


def test_the_order_of_a_logs_lines_means_nothing(tmp_path):
    lines = log("unitrace-timeline.txt").splitlines(keepends=True)
    assert accused(imported(tmp_path, "".join(random.Random(1).sample(lines, 4)))) == []


def test_a_broken_line_is_named(tmp_path):
    text = log("unitrace-timeline.txt").replace("542502229187954", "5425Thread 2")
    result = clwitness("import", save(tmp_path / "t.txt", text), "-o", tmp_path / "t.clwt")
    assert "Imported 3 commands" in result.stderr
    assert "line 2" in result.stderr


def test_sizes_are_taken_from_names(tmp_path):
    names = ['"f<a, b>[SIMD32 {4; 2; 1} {64; 1; 1}]"', "g GWS[ 512 x 8 ] LWS[ NULL ]"]
    line = "Thread 1 Device 7 : {} [ns] 10 (append) 20 (submit) 30 (start) 40 (end)\n"
    rows = exported_rows(imported(tmp_path, "".join(map(line.format, names))))
    assert [(row["name"], row["global_size"], row["local_size"]) for row in rows] == [
        ("f<a, b>", "256x2x1", "64x1x1"),
        ("g", "512x8", None),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (log("darktable-perf.txt"), "darktable.*durations or totals.*clwitness run"),
        (log("durations-only.csv"), "durations or totals.*clwitness run"),
        (log("intercept-log.txt").splitlines()[0], "DevicePerformanceTimelineLogging"),
        ("=== Device Timing Summary ===\nTotal Device Time for CL: 4\n", "--device-timeline"),
        (json.dumps(CHROME_EVENTS[:2]), "no command in it has device times"),
        (log("intercept-trace.json").replace('"dur":6020.250', "dur"), "no valid Chrome trace"),
        ("Start: 1.25 ms\nEnd: 2.5 ms\n", "`start` is not in whole nanoseconds"),
        ("100 (queued) 200 (submit) 300 (start) 400 (end) 7 bytes\n", "not a clwitness trace"),
        (reordered([2, 3, 0, 1]) + "Start: 7\n", "not clear which counters belong"),
    ],
)
def test_a_log_that_cannot_be_checked_is_refused(tmp_path, text, cause):
    result = clwitness("check", save(tmp_path / "log.txt", text), status=2)
    assert re.search(cause, result.stderr)


def test_rows_named_after_calls_get_their_type(tmp_path):
    trace = imported(tmp_path, log("api-names-as-kernels.csv"))
    types = Counter(row["command"] for row in exported_rows(trace))
    assert types == {KERNEL: 1, "SVM_MEMCPY": 3, "BARRIER": 2}
    assert accused(trace) == []


def test_a_queue_column_of_times_is_read_as_queued(tmp_path):
    table = LOGS / "queue-means-queued.md"
    assert "as `queued`" in clwitness("import", table, "-o", tmp_path / "t.clwt").stderr
    rows = exported_rows(tmp_path / "t.clwt")
    assert rows[0]["queued"] == 96606369888300
    assert len({row["queue"] for row in rows}) == 1


def test_an_end_column_of_durations_is_pointed_out(tmp_path):
    table = save(tmp_path / "t.csv", "start,end\n5000000,120\n6000000,130\n")
    assert "holds durations" in clwitness("import", table, "-o", tmp_path / "t.clwt").stderr


def test_rows_out_of_enqueue_order_accuse_nobody(tmp_path):
    assert accused(imported(tmp_path, log("rows-not-in-enqueue-order.csv"))) == []


def test_text_behind_a_closing_quote_stays_in_the_cell(tmp_path):
    assert durations(tmp_path, 'name,start,end\n"a,""b"" "c,1,3\n') == [(KERNEL, 'a,"b" c', 2)]


PEER_FILES = {
    "log.txt": [
        "DevicePerformanceTimelineLogging",
        "DevicePerformanceTimeGWSTracking",
        "CallLogging",
    ],
    "trace.json": ["ChromePerformanceTiming", "ChromeCallLogging", "ChromeFlowEvents"],
}


@pytest.mark.parametrize("more", [[], ["ChromePerformanceTimingInStages"]])
def test_the_intercept_layers_own_files_agree_with_its_report(tmp_path, more):
    controls = ["DevicePerformanceTiming", "LogToFile", *more, *sum(PEER_FILES.values(), [])]
    env = driver("pocl", tmp_path) | {f"CLI_{control}": 1 for control in controls}
    env["LD_LIBRARY_PATH"] = optional_path("CLWITNESS_TEST_INTERCEPT_LAYER")
    env |= {"CLI_DumpDir": tmp_path, "CLI_OpenCLFileName": SYSTEM_LOADER}
    run(PROGRAMS / "workload", "--rounds=2", env=env)
    report = (tmp_path / "clintercept_report.txt").read_text()
    calls, total = map(int, re.search(r"spin.*?, +(\d+), +(\d+),", report).groups())

    for name in PEER_FILES:
        file = tmp_path / f"clintercept_{name}"
        spins = [time for _, kernel, time in durations(tmp_path, file.read_bytes()) if kernel]
        assert (len(spins), sum(spins)) == (calls, total)
        (device,) = check(file)["devices"]
        assert device["verdict"] == "inconclusive"
