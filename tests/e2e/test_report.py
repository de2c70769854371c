"""The four answers of `clwitness report`, against the simulated driver's known truth.

Device times there are exact under any load. Host times are not, so they are only held to what load
cannot change.
"""

import os
import pty
import subprocess
import time

import pytest
from harness import (
    CLWITNESS,
    DATA,
    LAYER,
    PROGRAMS,
    check,
    clwitness,
    driver,
    environment,
    heavy,
    run,
)
from report_support import (
    HOSTILE_NAMES,
    MS,
    answers,
    example,
    hostile_trace,
    import_table,
    one,
    plain_text,
    report,
    simulate,
)

KERNEL = 2000 + MS  # with --spin=1000000
PARTS = ("waiting_ns", "own_ns", "driver_ns", "unknown_ns")


def test_kernels_and_transfers_have_their_true_times(tmp_path):
    options = ("--rounds=100", "--pause-us=0", f"--spin={MS}", "--bytes=400000", "--burst=2")
    result = report(
        simulate(tmp_path, "slow=3 types=kernel every=25", *options, "kernel", "writes")
    )
    kernel = one(result["device_time"]["kernels"], name="spin", count=100, basis="measured")
    assert kernel["total_ns"] == 108 * KERNEL
    assert (kernel["median_ns"], kernel["p95_ns"]) == (KERNEL, KERNEL)
    assert (kernel["p99_ns"], kernel["max_ns"]) == (3 * KERNEL, 3 * KERNEL)
    write = one(result["device_time"]["transfers"], name="WRITE_BUFFER", count=200)
    assert (write["median_ns"], write["mean_bytes"]) == (101_000, 400_000)
    assert write["bytes_per_second"] == round(400_000 / 101_000 * 1e9)


def test_a_wrong_unit_is_corrected_and_labelled(tmp_path):
    traces = simulate(tmp_path, "rate=3/125", f"--spin={MS}", "--rounds=40", "markers")
    result = report(traces)["device_time"]
    kernel = one(result["kernels"], basis="corrected", rule="clock-rate")
    assert kernel["median_ns"] == pytest.approx(KERNEL, rel=0.001)
    assert one(result["marker_intervals"], count=79)["trusted"] == "once corrected"
    assert "multiplied by 41.667" in plain_text(traces)


def test_a_bogus_duration_gives_way_to_the_host_bound(tmp_path):
    script = "late=1000s types=write counters=end,complete"
    result = report(simulate(tmp_path, script, "--bytes=400000", "kernel", "writes"))
    write = one(result["device_time"]["transfers"], basis="host bound", count=96)
    wall = one(result["wall_time"]["devices"], excess="counter fault")
    assert 96 * 101_000 <= write["total_ns"] <= wall["wall_ns"] < 1e12 < wall["driver_claims_ns"]
    assert write["rule"] == "outside-host-window"
    assert one(result["device_time"]["kernels"], basis="measured")["max_ns"] == 202_000


def test_a_row_with_some_wrong_durations_has_one_state_and_an_upper_bound(tmp_path):
    script = "late=1000s types=write counters=end,complete every=8"
    result = report(simulate(tmp_path, script, "kernel", "writes"))
    (row,) = result["device_time"]["transfers"]
    assert (row["state"], row["basis"], row["count"], row["timed"]) == (
        "wrong",
        "host bound",
        96,
        84,
    )
    assert row["total_ns"] == one(result["durations"], count=96)["total_ns"]


@pytest.mark.parametrize(
    ("script", "trusted"),
    [("", "yes"), ("zero types=marker", "no"), ("ignore-waits types=marker", "no")],
)
def test_marker_intervals_say_whether_they_can_be_trusted(tmp_path, script, trusted):
    result = report(simulate(tmp_path, script, f"--spin={10 * MS}", "markers"))
    rows = result["device_time"]["marker_intervals"]
    assert sum(row["count"] for row in rows) == 23
    for row in rows:
        assert (row["around"], row["trusted"]) == ("kernel `spin`", trusted)
        assert row["median_ns"] >= row["work_ns"] == 10 * MS + 2000


def test_a_slow_read_is_blamed_on_the_kernel_ahead_of_it(tmp_path):
    result = report(example(tmp_path, "slow_read", "sim", "kernel-unit=3"))["host_time"]
    read = one(result["calls"], function="clEnqueueReadBuffer", count=30, mode="blocking")
    assert read["waited_for"] == "kernel `slow`"
    assert 300 * MS < read["waiting_ns"] <= 3 * (300 * MS + 2000)
    assert read["own_ns"] == pytest.approx(30 * (1000 + 2**20), rel=0.02)
    assert sum(read[part] or 0 for part in PARTS) == read["total_ns"]
    assert read["outliers"] >= 3
    assert "waiting for kernel `slow`" in answers(result, "slowest-call")[0]
    assert "`clEnqueueReadBuffer` of 4.19 MB" in answers(result, "outliers")[0]


def test_time_in_the_driver_is_not_blamed_on_a_command(tmp_path):
    traces = simulate(tmp_path, "block=100ms types=read", "--rounds=3", "transfers")
    read = one(report(traces)["host_time"]["calls"], function="clEnqueueReadBuffer")
    assert read["driver_ns"] > 299 * MS
    assert (read["waiting_ns"] or 0) < MS


def test_a_non_blocking_call_that_blocked_is_pointed_out(tmp_path):
    script = "synchronous types=write bandwidth=1/1000"
    result = report(simulate(tmp_path, script, "--rounds=1", "kernel", "writes"))["host_time"]
    (sentence,) = answers(result, "non-blocking-blocked")
    assert sentence.startswith("`clEnqueueWriteBuffer` of 65.5 kB is non-blocking")
    assert not answers(result, "back-pressure")


@pytest.mark.parametrize("capacity", [4, 65536])
def test_back_pressure_is_found_only_where_there_is_some(tmp_path, capacity):
    options = ("--rounds=1", "--burst=24", f"--spin={30 * MS}", "kernels")
    result = report(simulate(tmp_path, f"capacity={capacity}", *options))["host_time"]
    sentences = answers(result, "back-pressure")
    assert ["about 4 unfinished commands" in text for text in sentences] == [True] * (capacity == 4)
    assert not answers(result, "non-blocking-blocked")


def test_the_first_launch_is_kept_apart_from_the_latency(tmp_path):
    traces = simulate(tmp_path, "first-launch=300ms latency=40us", "--rounds=50", "kernel")
    result = report(traces)
    assert one(result["host_time"]["first_launches"], name="spin")["first_ns"] >= 300 * MS
    assert "kernel `spin`" in answers(result["host_time"], "first-launch")[0]
    stage = one(result["latency"]["stages"], span="submit-to-start", launches="idle", count=49)
    assert (stage["min_ns"], stage["max_ns"]) == (40_000, 40_000)
    assert one(result["latency"]["all_launches"], span="queued-to-start")["max_ns"] >= 300 * MS


def test_the_rival_definitions_differ_by_the_true_stages(tmp_path):
    latency = report(simulate(tmp_path, "latency=40us late-complete=30us", "kernel"))["latency"]
    mean = {row["span"]: row["mean_ns"] for row in latency["stages"] + latency["definitions"]}
    assert mean["end-to-complete"] == 30_000
    assert mean["submit-to-complete"] == 40_000 + 202_000 + 30_000
    assert mean["queued-to-end"] - mean["queued-to-start"] == pytest.approx(202_000, abs=1)
    assert mean["round-trip"] >= mean["queued-to-end"] >= 242_000
    assert one(latency["stages"], span="entry-to-queued")["alignment_error_ns"] > 0


def test_two_queues_are_concurrency(tmp_path):
    result = report(example(tmp_path, "overlap", "sim"))["wall_time"]
    wall = one(result["devices"], excess="concurrency")
    stream = 2000 + 10 * (20 * MS + 2000 + 2 * (1000 + 2**20))
    assert wall["summed_ns"] == 2 * stream == wall["busy_ns"] + wall["overlap_ns"]
    assert stream <= wall["busy_ns"] == wall["wall_ns"] - wall["idle_ns"]
    assert "That is concurrency" in answers(result, "concurrency")[0]


def test_one_queue_has_no_excess(tmp_path):
    result = report(simulate(tmp_path, "", f"--spin={MS}", "--pause-us=5000", "kernel"))
    wall = one(result["wall_time"]["devices"], excess="none", overlap_ns=0, busy_ns=12 * KERNEL)
    assert wall["idle_ns"] >= 11 * 5 * MS
    finishes = one(result["host_time"]["calls"], function="clFinish")
    assert finishes["total_ns"] <= wall["host_blocked_ns"] <= wall["wall_ns"] - 11 * 5 * MS


def test_waiting_billed_as_work_is_no_concurrency(tmp_path):
    result = report(import_table(tmp_path, "zero-copy-write-pending"))["wall_time"]
    assert one(result["devices"], excess="counter fault")["overlap_ns"] == 0
    assert "wait-billed-as-work" in answers(result, "counter-fault")[0]


def test_a_table_without_host_times_still_has_device_times(tmp_path):
    rows = [{"name": "k", "start": 7001 + 1000 * i, "end": 7304 + 1000 * i} for i in range(5)]
    result = report(import_table(tmp_path, rows))
    assert one(result["device_time"]["kernels"], name="k")["total_ns"] == 5 * 303
    wall = one(result["wall_time"]["devices"], host_blocked_ns=None)
    assert (wall["wall_ns"], wall["busy_ns"]) == (4303, 5 * 303)
    assert result["host_time"]["calls"] == []


def test_a_sample_is_not_presented_as_the_whole(tmp_path):
    options = ("--rounds=10", "--burst=200", "--spin=8000", "kernels")
    traces = simulate(tmp_path, "", *options, env={"CLWITNESS_SAMPLE": 16})
    result = report(traces)
    kernel = one(result["device_time"]["kernels"], count=2000, basis="measured, sampled")
    assert kernel["timed"] < 1000 and kernel["total_ns"] == 2000 * 10_000
    wall = one(result["wall_time"]["devices"], unplaced=2000 - kernel["timed"])
    assert wall["busy_ns"] < 2000 * 10_000 <= wall["busy_at_most_ns"]
    text = plain_text(traces)
    for phrase in (
        "The trace was sampled",
        "an estimated 20.0 ms",
        "busy for at least",
        "~20.0 ms",
    ):
        assert phrase in text


def test_a_hang_shows_the_call_and_what_it_waited_for(tmp_path):
    traces = tmp_path / "traces"
    env = driver("sim", tmp_path, "never-complete types=kernel only=3")
    env |= {"OPENCL_LAYERS": LAYER, "CLWITNESS_OUTPUT": traces}
    with subprocess.Popen([PROGRAMS / "workload", "kernel"], env=environment(env)) as program:
        try:
            expected = "1 command was never seen to finish, starting with kernel `spin`"
            for _ in range(600):
                text = " ".join(clwitness("report", traces, status=None).stdout.split())
                if "3 commands" in text and "`clFinish` has not returned" in text:
                    break
                time.sleep(0.05)
        finally:
            program.kill()
    text = plain_text(traces)
    for phrase in (expected, "of recorded wall time", "an unknown time more in clFinish"):
        assert phrase in text
    assert "The trace is incomplete" in text
    assert "None of the causes" not in text


def test_the_rank_that_differs_is_named(tmp_path):
    for rank in range(4):
        script = f"epoch={rank}000s" + (" slow=3" if rank == 2 else "")
        traces = simulate(tmp_path, script, f"--spin={MS}", "kernel", env={"SLURM_PROCID": rank})
    result = report(traces)
    assert (result["verdict"], len(result["devices"])) == ("clean", 1)
    assert one(result["device_time"]["kernels"], count=48)["total_ns"] == 72 * KERNEL
    assert one(result["wall_time"]["devices"], overlap_ns=0)["busy_ns"] == 72 * KERNEL
    assert one(result["by_process"]["processes"], rank=2)["busy_ns"] == 36 * KERNEL
    assert "differs most is rank 2" in answers(result["by_process"], "straggler")[0]


def test_two_devices_are_kept_apart(tmp_path):
    result = report(simulate(tmp_path, "name=honest ; name=liar zero", "kernel"))
    kernels = result["device_time"]["kernels"]
    assert one(kernels, device_name="honest", basis="measured")["max_ns"] == 202_000
    assert one(kernels, device_name="liar", basis="host bound")["median_ns"] >= 202_000


def test_names_stay_text(tmp_path):
    trace, _ = hostile_trace(tmp_path)
    result = report(trace)
    assert {row["name"] for row in result["device_time"]["kernels"]} == set(HOSTILE_NAMES)
    text = clwitness("report", "--rows", "0", trace).stdout
    assert HOSTILE_NAMES[2] in text and "\\x1b[31mred\\x07" in text
    assert all(character == "\n" or character.isprintable() for character in text)


def test_json_holds_what_check_prints(tmp_path):
    trace = import_table(tmp_path, "nvidia-h100")
    assert check(trace).items() <= report(trace).items()


def test_a_failure_leaves_the_old_output(tmp_path):
    output, bad = tmp_path / "report.html", tmp_path / "bad.clwt"
    output.write_text("old")
    bad.write_text("no trace")
    assert "bad.clwt" in clwitness("report", "-o", output, bad, status=2).stderr
    assert output.read_text() == "old"


@pytest.mark.parametrize("command", [["report"], ["export", "--format=csv"]])
def test_an_output_never_costs_a_trace_or_a_linked_file(tmp_path, command):
    trace = import_table(tmp_path, "honest-loop")
    other = import_table(tmp_path, "markers-at-zero")
    for output in (trace, other):
        before = output.read_bytes()
        assert "overwrite" in clwitness(*command, "-o", output, trace, status=2).stderr
        assert output.read_bytes() == before

    private, link, junk = tmp_path / "private", tmp_path / "link", tmp_path / "junk.clwt"
    private.write_text("old")
    private.chmod(0o600)
    link.symlink_to(private)
    junk.write_text("junk")
    clwitness(*command, "-o", link, junk, status=2)
    assert private.read_text() == "old"
    clwitness(*command, "-o", link, trace)
    assert link.is_symlink() and private.stat().st_mode & 0o777 == 0o600
    assert private.read_text() == clwitness(*command, "-o", "/dev/stdout", trace).stdout


def test_counters_shared_by_a_batch_are_not_added_up(tmp_path):
    result = report(simulate(tmp_path, "batch", f"--spin={MS}", "--burst=8", "kernels"))
    kernel = one(result["device_time"]["kernels"], count=96, basis="host bound")
    wall = one(result["wall_time"]["devices"], overlap_ns=None)
    assert 96 * KERNEL <= kernel["total_ns"] <= wall["wall_ns"]
    assert "96 commands" in answers(result["device_time"], "batched")[0]


def test_stale_counters_are_not_taken_for_a_batch(tmp_path):
    result = report(simulate(tmp_path, "recycled types=write", "transfers"))["device_time"]
    assert "counter-stale" in answers(result, "host-bound")[0]
    assert answers(result, "batched") == []


def test_a_fault_beside_a_wrong_unit_is_named_for_itself(tmp_path):
    script = "rate=3/125 late=9s types=write counters=end,complete only=5"
    result = report(simulate(tmp_path, script, f"--spin={MS}", "kernel", "writes"))["device_time"]
    assert one(result["transfers"], basis="host bound")["rule"] == "outside-host-window"
    assert one(result["kernels"], basis="corrected")["rule"] == "clock-rate"


def test_kernels_of_no_duration_come_with_a_warning(tmp_path):
    result = report(simulate(tmp_path, "instant types=kernel", "kernel"))["device_time"]
    assert "duration-collapsed" in answers(result, "host-bound")[0]


def test_the_alignment_error_is_given_without_a_usable_end(tmp_path):
    result = report(simulate(tmp_path, "late=9s counters=end,complete", "kernel"))["latency"]
    assert one(result["stages"], span="entry-to-queued")["alignment_error_ns"] > 0


@heavy
def test_ten_million_commands_take_under_128_bytes_each_and_show_progress(tmp_path):
    options = ("--rounds=100000", "--burst=100", "--pause-us=0", "--spin=0", "kernels")
    traces = simulate(tmp_path, "latency=0 kernel-base=100", *options, timeout=1800)
    timed = run("/usr/bin/time", "-f", "%M", CLWITNESS, "report", "--format=html", traces)
    assert int(timed.stderr) * 1000 < 128 * 10_000_000 and len(timed.stdout) < 10_000_000
    reader, terminal = pty.openpty()
    with subprocess.Popen([CLWITNESS, "report", traces], stderr=terminal) as program:
        os.close(terminal)
        assert b"analysing" in os.read(reader, 100)
        program.kill()


def test_untimed_kernels_count_as_kernels_in_the_account():
    result = report(DATA / "format-1.2/budget.clwt")
    parts = {row["part"]: row["time_ns"] for row in result["run_time"]["parts"]}
    assert parts["kernels"] == pytest.approx(10_000 * 22_000, rel=0.05)
    assert parts["recording"] == result["recording_cost_ns"] > 0
