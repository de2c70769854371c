"""Which kernel, which line and which phase took the time, in unmodified PyOpenCL programs."""

import json
import re
import sys

import pytest
from harness import CLWITNESS, PROGRAMS, ROOT, check, clwitness, driver, run
from perfetto_trace import Timeline
from report_support import plain_text, report, simulate
from verdicts import rules_of

HABITS = ROOT / "tests/programs/habits.py"
PACKAGE = {"PYTHONPATH": ROOT / "tools/python", "CLWITNESS_PROGRAM": CLWITNESS}


def habit(tmp_path, *words, options=(), on="pocl"):
    command = (sys.executable, "-B", HABITS, *words)
    env = driver(on, tmp_path) | PACKAGE
    clwitness("run", "-o", tmp_path / "traces", *options, "--", *command, env=env)
    return tmp_path / "traces"


def rows(*arguments):
    lines = clwitness("export", "--format", "jsonl", *arguments).stdout.splitlines()
    return [json.loads(line) for line in lines]


def line_of(source, comment):
    lines = enumerate(source.read_text().splitlines(), 1)
    return next(f"{source.name}:{number}" for number, text in lines if text.endswith(comment))


@pytest.mark.parametrize(
    ("words", "rules"),
    [
        ("around queued", ["timed-from-queued"]),
        ("around end", []),
        ("two_passes last", ["last-event-only"]),
        ("two_passes both", []),
        ("user_event", ["query-user-event"]),
    ],
)
def test_mistake_is_named_and_its_correction_is_not(tmp_path, words, rules):
    assert rules_of(check(habit(tmp_path, *words.split(), on="sim"))) == rules


def test_failures_get_a_table(tmp_path):
    traces = habit(tmp_path, "failures")
    text = plain_text(traces)
    assert "clEnqueueNDRangeKernel work CL_INVALID_WORK_GROUP_SIZE 3" in text
    assert re.search("clBuildProgram +CL_BUILD_PROGRAM_FAILURE 1", text)
    assert re.search("clCreateBuffer +CL_INVALID_BUFFER_SIZE 1", text)
    assert [row["error"] for row in rows(traces)] == [None] + 3 * ["CL_INVALID_WORK_GROUP_SIZE"]


def test_kernels_of_one_name_are_told_apart_by_program_and_size(tmp_path):
    traces = habit(tmp_path, "variants")
    kinds = {(row["program_hash"], row["global_size"]) for row in rows(traces)}
    assert len(kinds) == 4
    text, compared = plain_text(traces), clwitness("diff", traces, traces).stdout
    for program, size in kinds:
        assert f"same_name {size} 1 {program} 4 " in text
        assert re.search(f"same_name +{size}/1 {program}", compared)
    assert b"for (int" not in next(traces.glob("*.clwt")).read_bytes()


def test_map_that_copied_nothing(tmp_path):
    assert "MAP_BUFFER copied nothing in 4 of 4 runs" in plain_text(habit(tmp_path, "mapping"))


def test_first_screen_leads_with_the_whole_run(tmp_path):
    lines = clwitness("report", simulate(tmp_path, "", "mixed")).stdout.splitlines()
    assert len(lines) <= 40
    tables = [line.split()[0] for line in lines if re.match(r"  (part|kernel) ", line)]
    assert tables == ["part", "kernel"]


def test_diff_leads_with_totals_and_can_gate(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "b").mkdir()
    quick = simulate(tmp_path / "a", "", "--spin=2000000", "kernel")
    slow = simulate(tmp_path / "b", "zero counters=submit", "--spin=8000000", "kernel")
    text = clwitness("diff", quick, slow).stdout
    assert re.search("wall time.*device busy.*host blocked.*builds.*cannot show noise", text, re.S)
    for gate in ("slower", "new-finding"):
        clwitness("diff", "--fail-on", gate, quick, slow, status=1)
        clwitness("diff", "--fail-on", gate, slow, quick)


def test_python_regions_and_lines(tmp_path):
    traces = habit(tmp_path, "phases", options=["--call-sites"])
    launch, marker = line_of(HABITS, "# the launch"), line_of(HABITS, "# the marker")
    assert [(row["region"], row["call_site"].split("/")[-1]) for row in rows(traces)] == [
        (None, launch),
        *3 * [("step", marker), ("step/solve", launch)],
    ]
    assert len(rows("--region", "step", traces)) == 6
    assert len(rows("--region", "solve", traces)) == 3
    idle = {row["region"]: row["idle_ns"] for row in report(traces)["by_place"]["regions"]}
    assert idle["step"] == idle["step/solve"] > 0
    (step, _) = report(traces)["by_place"]["regions"]
    part = report("--to", f"{step['from_ns'] + 1000}ns", traces)["by_place"]["regions"]
    assert [row["total_ns"] for row in part if row["region"] == "step"] == [1000]
    assert "solve" in clwitness("report", "--format", "html", traces).stdout
    clwitness("export", "--format", "perfetto", "-o", tmp_path / "timeline", traces)
    drawn = Timeline((tmp_path / "timeline").read_bytes()).of("region")
    assert sorted(item.name for item in drawn) == 3 * ["solve"] + 3 * ["step"]
    assert "no region" in clwitness("report", "--region", "other", traces, status=2).stderr


def test_part_of_a_run_by_time(tmp_path):
    traces = simulate(tmp_path, "", "--pause-us=100000", "--rounds=6", "kernel")
    every = rows(traces)
    early, late = rows("--to", "250ms", traces), rows("--from", "0.25s", traces)
    assert early and late
    assert early + late == every


@pytest.mark.parametrize("attach", ["layer", "icd", "replace"])
def test_regions_and_lines_of_a_cpp_program(tmp_path, attach):
    env = driver("sim", tmp_path)
    assert run(PROGRAMS / "regions", env=env, cwd=tmp_path).stdout == "done\n"
    assert not list(tmp_path.rglob("*.clwt"))

    options = ("--call-sites", "--attach", attach, "-o", tmp_path / "traces")
    clwitness("run", *options, PROGRAMS / "regions", env=env)
    source = ROOT / "tests/programs/regions.cpp"
    direct, bound = line_of(source, "// through C"), line_of(source, "// through the bindings")
    # A region belongs to its thread.
    assert [
        (row["region"], row["call_site"].split("/")[-1]) for row in rows(tmp_path / "traces")
    ] == [
        *3 * [("step", direct), ("step/solve", bound), (None, direct)],
        (None, direct),
    ]


NOTEBOOK = """
import json, sys
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="python3")
shown = []
def keep(message):
    if message["msg_type"] in ("display_data", "execute_result", "error"):
        shown.append(message["content"].get("data") or message["content"])
for cell in sys.argv[1:]:
    client.execute_interactive(cell, output_hook=keep, timeout=120)
manager.shutdown_kernel(now=True)
print(json.dumps(shown))
"""


def test_cell_magic_in_a_real_kernel(tmp_path):
    pytest.importorskip("ipykernel")
    cells = (
        "%load_ext clwitness",
        "import pyopencl as cl; c = cl.Context(cl.get_platforms()[0].get_devices())\n"
        "q = cl.CommandQueue(c); k = cl.Program(c, 'kernel void mine() {}').build().mine\n"
        "k(q, (1,), None).wait()",
        "%%clwitness\nfor _ in range(7): k(q, (1,), None).wait()",
        "import clwitness, os; clwitness.check(os.environ['CLWITNESS_OUTPUT'])",
    )
    env = driver("pocl", tmp_path) | PACKAGE | {"HOME": tmp_path}
    profile, verdict = json.loads(run(sys.executable, "-c", NOTEBOOK, *cells, env=env).stdout)
    assert "7 kernel runs" in profile["text/plain"]
    assert "mine" in profile["text/html"]
    assert "<table>" in verdict["text/html"]
