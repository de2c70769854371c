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


def as_llama_trace(kernels):
    """The four counters of each kernel, in microseconds, and a last comma."""
    spans = [("B", "Host"), ("E", "Host"), ("B", "Device"), ("E", "Device")]
    events = [
        {"name": name, "cat": "OpenCL", "ph": phase, "ts": time, "pid": "", "tid": track}
        for name, times in kernels
        for (phase, track), time in zip(spans, times)
    ]
    return "[\n" + "".join(json.dumps(event) + ",\n" for event in events) + "]\n"


def as_intercept_log(call, rows):
    line = "Device Timeline for {}k = {} ns (queued), {} ns (submit), {} ns (start), {} ns (end)\n"
    return "".join(line.format(call, *row) for row in rows)


def cut_to_32_bits(duration):
    starts = range(4 * 10**9, 4 * 10**9 + 20 * (duration + 900), duration + 900)
    return [[(t + step) % 2**32 for step in (-700, -400, 0, duration)] for t in starts]


# Past 2^53 nanoseconds, and with a kernel that ends within the microsecond in which it starts.
DAY = 1_798_189_235_000_001
LLAMA = as_llama_trace(
    [
        ("norm", [DAY, DAY + 9, DAY + 40, DAY + 71]),
        ("add", [DAY + 11, DAY + 20, DAY + 75, DAY + 75]),
    ]
)
LLAMA_KERNELS = [(KERNEL, "norm", 31_000), (KERNEL, "add", 0)]
KERNEL_TRACE = (
    "Kind,Agent_Id,Queue_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n"
    "KERNEL_DISPATCH,Agent 1,1,work,7000001000,7004844296\n"
)

SPELLINGS = {
    "llama.cpp": (LLAMA, LLAMA_KERNELS),
    "llama.cpp, cut": (LLAMA[:-40], LLAMA_KERNELS[:1]),
    "llama.cpp, made valid": (json.dumps(json.loads(LLAMA[:-4] + "]"), indent=1), LLAMA_KERNELS),
    "rocprofv3": (KERNEL_TRACE, WORK),
    "onetrace with call numbers": (
        as_onetrace(log("unitrace-timeline.txt"))
        .replace("Buffer [", "Buffer<1> [")
        .replace("work [", "work<4><12.3> ["),
        [(command, name and "work<4>", time) for command, name, time in UNITRACE],
    ),
    "32 bits": (as_intercept_log("", cut_to_32_bits(10**9)), [(KERNEL, "k", 10**9)] * 20),
    "32 bits and long kernels": (
        as_intercept_log("call 1 to ", cut_to_32_bits(3 * 10**9)),
        [(KERNEL, "k", 3 * 10**9)] * 20,
    ),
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


def test_cut_counters_are_named_and_small_ones_are_still_judged(tmp_path):
    cut = save(tmp_path / "cut.txt", as_intercept_log("", cut_to_32_bits(10**9)))
    assert "cut the counters to 32 bits" in clwitness("check", cut, status=None).stderr
    early = as_intercept_log("", [(5_000_000, 5_400_000, 5_100_000, 5_900_000)])
    assert accused(imported(tmp_path, early))[0][:2] == ("counter-order", "proven")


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
        (log("intercept-trace.json").replace('"dur":6020.250', "dur"), "JSON is damaged"),
        ("Kernel_Name,Counter_Name,Start_Timestamp,End_Timestamp\nk,W,5,9\n", "hardware counters"),
        ("Domain,Function,Start_Timestamp,End_Timestamp\nHIP,hipFree,5,9\n", "host calls"),
        ("Direction,Source_Agent_Id,Start_Timestamp,End_Timestamp\nH2D,0,5,9\n", "memory copies"),
        (b"SQLite format 3\0\x10\0\x01\x01", "SQLite.*--output-format csv"),
        ("Start: 1.25 ms\nEnd: 2.5 ms\n", "`start` is not in whole nanoseconds"),
        ("100 (queued) 200 (submit) 300 (start) 400 (end) 7 bytes\n", "not a clwitness trace"),
        (reordered([2, 3, 0, 1]) + "Start: 7\n", "not clear which counters belong"),
    ],
)
def test_a_log_that_cannot_be_checked_is_refused(tmp_path, text, cause):
    result = clwitness("check", save(tmp_path / "log.txt", text), status=2)
    assert re.search(cause, result.stderr)
    assert result.stderr.count("\n") == 1 and result.stderr.endswith("`clwitness run`\n")


def chrome(**fields):
    return json.dumps([{"ph": "X", "name": "k", "pid": 1, "tid": 2, "ts": 5, "dur": 3} | fields])


FOREIGN = {
    "host calls alone": json.dumps(CHROME_EVENTS[:2]),
    "any Chrome trace": chrome(),
    "named threads": chrome(tid="stream 7", args={"id": 4}),
    "numbers as text": chrome(pid="6", tid="100", ts="5", dur="3"),
    "fields of other types": chrome(name=None, tid=1.5, ts=[], args=7),
    "spans of another category": LLAMA.replace("OpenCL", "app"),
    "other JSON": json.dumps({"cache": {"64": {"time": 0.04, "times": [0.03, 0.05]}}}),
    "any two timestamps": "Kind,Address,Start_Timestamp,End_Timestamp\nALLOCATE,0x10,5,9\n",
    "a banner": "=== Solver Timing Results ===\nTotal: 4 ms\n",
    "one known title": "phase,start,owner\nload,3,me\n",
    "a range": "start: 1\nend: 200\n",
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_foreign_file_is_taken_for_no_layout(tmp_path, kind):
    result = clwitness("check", save(tmp_path / "log.txt", FOREIGN[kind]), status=2)
    assert re.fullmatch(r".*: this is not a clwitness trace .*`clwitness run`\n", result.stderr)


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
