"""`clwitness report` on real drivers: the recipes' programs, clpeak and a recorded NVIDIA GPU."""

import re

import pytest
from harness import DATA, driver, record
from report_support import answers, example, import_table, one, plain_text, report


def test_kernel_time_recipe_on_pocl(tmp_path):
    result = report(example(tmp_path, "kernel_time", "pocl"))["device_time"]
    blur = one(result["kernels"], name="blur", count=20, basis="measured")
    assert one(result["transfers"], name="READ_BUFFER")["bytes_per_second"] > 0
    pair = one(result["marker_intervals"], around="kernel `blur` and others", trusted="yes")
    assert pair["median_ns"] >= pair["work_ns"] > blur["median_ns"]


def test_kernel_time_recipe_on_rusticl(tmp_path):
    traces = example(tmp_path, "kernel_time", "rusticl")
    result = report(traces)
    if not result["devices"][0]["driver"].startswith("22.3"):
        pytest.skip("only rusticl 22.3 is known to be faulty")
    for row in result["device_time"]["kernels"] + result["device_time"]["transfers"]:
        assert (row["basis"], row["rule"]) == ("host bound", "counter-placeholder")
        assert row["median_ns"] > 100
    assert {row["trusted"] for row in result["device_time"]["marker_intervals"]} == {"no"}
    assert {row["span"] for row in result["latency"]["definitions"]} <= {
        "round-trip",
        "enqueue-call",
    }
    assert "40 kernel runs took at most" in plain_text(traces)


def test_slow_read_recipe_on_pocl(tmp_path):
    result = report(example(tmp_path, "slow_read", "pocl"))["host_time"]
    read = one(result["calls"], function="clEnqueueReadBuffer", waited_for="kernel `slow`")
    assert read["outliers"] >= 3
    assert answers(result, "build")


def test_overlap_recipe_on_pocl(tmp_path):
    wall = one(report(example(tmp_path, "overlap", "pocl"))["wall_time"]["devices"], unplaced=0)
    assert wall["excess"] in ("concurrency", "none")  # the latter with a single processor
    assert wall["summed_ns"] == wall["driver_claims_ns"]
    assert wall["busy_ns"] + wall["idle_ns"] == wall["wall_ns"]


def test_launch_latency_recipe_on_pocl(tmp_path):
    latency = report(example(tmp_path, "launch_latency", "pocl"))["latency"]
    rows = latency["definitions"]
    assert [(row["launches"], row["count"]) for row in rows] == [("idle", 1000)] * 5
    assert one(rows, span="round-trip")["mean_ns"] > one(rows, span="queued-to-end")["mean_ns"]


def test_start_less_queued_agrees_with_clpeak(tmp_path):
    traces = tmp_path / "traces"
    output = record(traces, "clpeak", "--kernel-latency", env=driver("pocl", tmp_path)).stdout
    printed = float(re.search(r"Kernel launch latency : ([\d.]+) us", output)[1])
    row = one(report(traces)["latency"]["definitions"], span="queued-to-start", launches="idle")
    # clpeak leaves out two launches to warm up, the report only the first. It also cuts each
    # counter to whole microseconds, and adds them up in single precision.
    assert row["count"] in (20_000, 20_001)
    slack = 50 + row["max_ns"] / 20_000 + row["mean_ns"] / 1000
    assert row["mean_ns"] == pytest.approx(printed * 1000, abs=slack)


@pytest.mark.parametrize("imported", [False, True])
def test_recorded_nvidia_gpu(tmp_path, imported):
    trace = import_table(tmp_path, "nvidia-h100") if imported else DATA / "nvidia-h100.clwt"
    result = report(trace)["device_time"]
    assert {row["basis"] for row in result["kernels"]} == {"measured"}
    bounded = {row["name"] for row in result["transfers"] if row["basis"] == "host bound"}
    assert bounded == {"BARRIER", "MIGRATE_MEM_OBJECTS"}
    assert {row["trusted"] for row in result["marker_intervals"]} == {"yes"}


def test_answers_on_the_recorded_nvidia_gpu():
    text = plain_text(DATA / "nvidia-h100.clwt")
    for sentence in (
        "128 kernel runs took 227 ms: kernel `spin`, with a median of 1.77 ms.",
        "`clFinish`: 14.0 ms, of which 14.0 ms waiting for kernel `spin` (8 times).",
        "Of 15.3 s of wall time, the device was busy for 230 ms",
        "A kernel typically starts 8.19 us after it is queued",
    ):
        assert sentence in text
