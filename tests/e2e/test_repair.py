"""`run --repair` gives an unmodified program right counters, and changes nothing else."""

import json
import sys

import pytest
from attaching import same_as_bare
from faults import FAULTS
from harness import HEAVY, PROGRAMS, ROOT, accusations, check, clwitness, driver, record, run
from live_runs import side_by_side
from repairs import LYING_LAYER, SCENES, run_repaired, under_second_recorder
from verdicts import described

AUTOTUNE = (sys.executable, ROOT / "tests/programs/autotune.py")
REAL_DRIVERS = [
    "neo-cpu-transfer",
    "neo-svm",
    "rocm-marker",
    "rocm-suspended",
    "rocm-host-map",
    "clvk",
    "pocl-cuda",
    "pocl-remote",
    "openclon12",
]
# At a low bandwidth the probe takes minutes.
EVERY_FAULT = [
    tuple(case.values[:2])
    for cases in FAULTS.values()
    for case in [one for one in cases if "bandwidth" not in one.id][: None if HEAVY else 1]
] + [(script, "mixed") for script in REAL_DRIVERS]


def judge_from_above(directory, case):
    script, workload = case
    command = under_second_recorder(directory, PROGRAMS / "workload", *workload.split())
    result = run_repaired(directory, driver("sim", directory, script), *command, status=None)
    return result, [check(trace) for trace in (directory / "traces").glob("*.clwt")]


from_above = side_by_side(judge_from_above)


@pytest.mark.parametrize("case", EVERY_FAULT, ids=" / ".join)
def test_second_recorder_above_the_repair_finds_no_fault(from_above, case):
    result, reports = from_above[case].result()
    if case[0] == "refuse-profiling":
        assert result.returncode == 2
        assert "CL_QUEUE_PROFILING_ENABLE (counter-unavailable)" in result.stderr
        return
    assert result.returncode == 0, result.stderr
    # The probe cannot learn of a fault that strikes one particular command.
    if "only=" in case[0] and "needs no repair" in result.stderr:
        assert "Verdict: faulty" in result.stderr
        return
    above, _ = sorted(reports, key=lambda report: len(accusations(report)))
    assert not accusations(above), described(accusations(above)) + result.stderr


# Milliseconds for which a busy machine can keep the host from seeing that a kernel has ended.
TIME_SLICE = 4


def least_times(output):
    """Each candidate's least reading, and its least true time. Load raises these least."""
    candidates = json.loads(output)
    return ([min(one[key]) for one in candidates] for key in ("read", "truth"))


@pytest.mark.parametrize(
    "lie", [{"COUNTER_SCALE": 3 / 125}, {"DURATION_SCALE": 0}, {"DURATION_SCALE": 0.5}], ids=str
)
def test_autotuner_reads_the_truth_over_real_timings(tmp_path, lie):
    result = run_repaired(tmp_path, driver("pocl", tmp_path) | LYING_LAYER | lie, *AUTOTUNE, 9)
    read, truth = least_times(result.stdout)
    assert read == [pytest.approx(time, abs=max(0.15 * time, TIME_SLICE)) for time in truth]
    assert truth[read.index(min(read))] <= min(truth) + TIME_SLICE

    report = check(tmp_path / "traces")
    assert accusations(report)
    assert report["program_readings"]["state"] != "wrong"
    assert "--repair was on" in result.stderr


def test_autotuner_on_rusticl(tmp_path):
    result = run_repaired(tmp_path, driver("rusticl", tmp_path), *AUTOTUNE, 9)
    # The truth is another run of the kernel here, so load on the machine can part the two.
    read, truth = least_times(result.stdout)
    assert all(0.1 < one / other < 10 for one, other in zip(read, truth, strict=True))
    assert max(read) > 3 * min(read)


@pytest.mark.parametrize("script", ["zero types=marker,barrier", "rocm-marker"])
def test_time_between_markers_is_the_kernels(tmp_path, script):
    env = driver("sim", tmp_path, script)
    lines = run_repaired(tmp_path, env, PROGRAMS / "between_markers", 5_000_000).stdout.splitlines()
    assert len(lines) == 10
    for line in lines:
        between, kernel, _, whole = map(int, line.split()[1:])
        assert kernel == pytest.approx(5_000_000, rel=0.01)
        assert kernel <= between <= whole


def test_honest_driver_is_left_alone(tmp_path):
    result = run_repaired(tmp_path, driver("sim", tmp_path), PROGRAMS / "between_markers", 1000)
    assert "needs no repair" in result.stderr
    assert "changed no value" in result.stderr


def test_fault_that_the_probe_missed_is_not_called_repaired(tmp_path):
    program = (PROGRAMS / "workload", "--profile=1", "--spin=5000000", "read-times")
    run_repaired(tmp_path, driver("sim", tmp_path, "zero types=marker"), "true")
    run_repaired(tmp_path, driver("sim", tmp_path, "zero types=marker rate=3/125"), *program)
    assert check(tmp_path / "traces")["program_readings"]["state"] == "wrong"


def test_probe_is_kept_for_the_next_run(tmp_path):
    env = driver("sim", tmp_path, "rate=3/125")
    runs = [
        run_repaired(tmp_path, env, "true", options=options).stderr
        for options in ((), (), ("--reprobe",))
    ]
    assert ["probing" in text for text in runs] == [True, False, True]
    assert all("multiplied by 41.6667" in text for text in runs)


def profile_of(tmp_path, env):
    clwitness("probe", "--repair-profile", "profile", env=env, status=None, cwd=tmp_path)
    return env | {"CLWITNESS_REPAIR": tmp_path / "profile"}


def test_profile_works_through_the_environment_alone(tmp_path):
    env = profile_of(tmp_path, driver("sim", tmp_path, "rate=3/125"))
    output = record(tmp_path / "traces", PROGRAMS / "between_markers", 5_000_000, env=env).stdout
    assert int(output.split()[2]) == pytest.approx(5_000_000, rel=0.01)

    # The trace keeps the driver's own values.
    report = check(tmp_path / "traces")
    assert [finding["rule"] for finding in accusations(report)] == ["clock-rate"]
    assert report["program_readings"]["state"] != "wrong"


@pytest.mark.parametrize("content", [None, b"", b"not a profile"])
def test_bad_profile_is_named_and_harmless(tmp_path, content):
    if content is not None:
        (tmp_path / "profile").write_bytes(content)
    env = driver("sim", tmp_path) | {"CLWITNESS_REPAIR": tmp_path / "profile"}
    result = record(tmp_path / "traces", PROGRAMS / "between_markers", 1000, env=env)
    assert "nothing is repaired" in result.stderr
    assert len(result.stdout.splitlines()) == 10


FAULTY = {
    "sim": ("constants", {}, ["late-counts"]),
    "rusticl": ("", {}, ["reckless"]),
    "pocl": ("", LYING_LAYER | {"DURATION_SCALE": 0}, []),
    "intel": ("", {}, ["valid-waits"]),
}


@pytest.mark.parametrize("name", FAULTY)
def test_results_are_the_bare_ones(tmp_path, name):
    script, lie, options = FAULTY[name]
    env = profile_of(tmp_path, driver(name, tmp_path, script) | lie)
    same_as_bare("layer", env, tmp_path, PROGRAMS / "differential", 1, 10, 300, *options)
    bare = run(PROGRAMS / "standoffs", *SCENES, env=env).stdout
    assert run_repaired(tmp_path, env, PROGRAMS / "standoffs", *SCENES).stdout == bare
