"""Durations are checked from both sides, and the program's own numbers are answered first."""

import pytest
from bent_durations import LIES, SHAPES, as_table, bent, broken_promise, kernel_rows, record_shape
from harness import DATA, PROGRAMS, accusations, check, clwitness, driver
from repairs import LYING_LAYER
from verdicts import assert_clean, judge_simulated, record_simulated, rules_of

CASES = DATA / "durations"


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    directory = tmp_path_factory.mktemp("shapes")
    env = driver("pocl", directory)
    return {shape: record_shape(directory, env, shape) for shape in SHAPES}


# The states depend on the machine's load, and tests/sensitivity measures them. These do not.
@pytest.mark.parametrize("shape", SHAPES)
def test_no_lie_is_confirmed_and_no_bound_excludes_the_truth(recordings, tmp_path, shape):
    truths = kernel_rows(recordings[shape])
    assert "wrong" not in {row["state"] for row in truths.values()}
    for name, lie in LIES.items():
        copy = bent(recordings[shape], lie, tmp_path / "bent.clwt")
        for file in [copy, *([as_table(copy)] if shape == "each" else [])]:
            for kernel, row in kernel_rows(file).items():
                assert broken_promise(row, truths[kernel]["total_ns"]) is None, (name, kernel)
                assert row["state"] == "wrong" or not name.startswith("0,"), (name, kernel)


@pytest.mark.parametrize(
    "script", ["latency=500us", "first-launch=200ms", "late-status=3ms", "delay=2ms every=3"]
)
def test_honest_rest_is_at_worst_unconfirmed(tmp_path, script):
    report = judge_simulated(tmp_path, script, "--profile=1 --spin=16000 --rounds=60 read-times")
    assert_clean(report)
    assert report["program_readings"]["state"] == "unconfirmed"
    assert "--serialize" not in report["program_readings"]["message"]


@pytest.mark.parametrize(
    ("script", "state", "row", "words"),
    [
        ("", "confirmed", "confirmed", "agree with the host's clock to within"),
        ("rate=3/125", "wrong", "corrected", "41.7 times too small"),
        ("stretch=0", "wrong", "wrong", "duration-collapsed"),
        ("zero counters=submit", "confirmed", "confirmed", "does not affect them"),
    ],
)
def test_programs_numbers_come_first(tmp_path, script, state, row, words):
    traces = record_simulated(tmp_path, script, "--profile=1 --spin=100000000 read-times")
    report = check(traces)
    assert report["program_readings"]["state"] == state
    assert [one["state"] for one in report["durations"]] == [row]
    message = report["program_readings"]["message"]
    assert message.startswith("Your program read the duration of 12 kernels.")
    assert words in message
    for command in ("check", "report"):
        assert message in " ".join(clwitness(command, traces, status=None).stdout.split())[:400]
    clwitness("check", "--fail-on", "program", traces, status=int(state == "wrong"))


def test_program_that_read_nothing(tmp_path):
    assert judge_simulated(tmp_path, "constants")["program_readings"]["state"] == "none"


def test_clean_run_prints_one_line_for_each_thing(tmp_path):
    program = (PROGRAMS / "workload", "--profile=1", "read-last")
    stderr = clwitness(
        "run", "--sample", 2, *program, env=driver("sim", tmp_path), cwd=tmp_path
    ).stderr
    assert "last-event-only" in stderr
    # The answer, the verdict, the advice, the notes, a diagnosis and the next step.
    assert len(stderr.splitlines()) <= 6


def test_run_sits_above_another_layer_and_names_it(tmp_path):
    env = driver("pocl", tmp_path) | LYING_LAYER | {"DURATION_SCALE": 3}
    result = clwitness("run", "-o", tmp_path / "out", PROGRAMS / "wait_shapes", "each", env=env)
    assert "libscaled_durations.so" in result.stderr
    assert check(tmp_path / "out")["program_readings"]["state"] == "wrong"
    assert "libscaled_durations.so" in clwitness("doctor", env=env).stdout


def test_zeros_on_a_fine_timer_are_suspect():
    report = check(CASES / "start-equals-end-150us.csv")
    assert (report["verdict"], rules_of(report)) == ("suspect", ["duration-collapsed"])


@pytest.mark.parametrize(
    ("command", "tick", "wait", "launches", "suspect"),
    [
        ("NDRANGE_KERNEL", 256, 3000, 8, True),
        ("NATIVE_KERNEL", 256, 3000, 8, False),
        ("NDRANGE_KERNEL", 8192, 70_000, 8, False),
        ("NDRANGE_KERNEL", 8192, 70_000, 80, True),
        ("NDRANGE_KERNEL", 8192, 300_000, 8, False),
    ],
)
def test_zeros_pass_where_an_honest_clock_could_give_them(
    tmp_path, command, tick, wait, launches, suspect
):
    table = tmp_path / "table.csv"
    with table.open("w") as file:
        file.write("command,resolution,host_enter,host_return,host_done,queued,submit,start,end\n")
        for launch in range(1, launches + 1):
            base = tick * (1000 * launch + launch * (launch + 1) // 2)
            times = (base + offset for offset in (0, 900, wait, 0, 0, tick, tick))
            print(command, tick, *times, sep=",", file=file)
    assert rules_of(check(table)) == (["duration-collapsed"] if suspect else [])


def test_diff_doubts_a_fall_to_zero():
    text = clwitness("diff", CASES / "diff-before.csv", CASES / "diff-after-zero.csv").stdout
    assert "faster" not in text
    assert "duration-collapsed" in text


def test_submit_that_is_always_zero_gets_a_note():
    report = check(CASES / "submit-zero-no-host.csv")
    assert not accusations(report)
    assert "0 for SUBMIT on 6 commands" in report["devices"][0]["notes"][0]
