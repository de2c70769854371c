"""Reproducers made from an ordinary program's trace: each must accuse its driver and no other."""

import re
import shlex
import socket

import pytest
from harness import HEAVY, clwitness, driver, driver_library, heavy, run, vendor_directory
from live_runs import built, live, scaled_pocl, side_by_side
from verdicts import record_simulated

WORKLOAD = "--spin=2000000 --pause-us=40000 --rounds=6 mixed"
LONG_KERNELS = "--spin=9000000 --rounds=20 kernel"

# For each script: its rule, the workload, and the most commands that the reproducer may keep.
FAULTS = {
    "query-error types=marker": ("counter-unavailable", WORKLOAD, 1),
    "zero types=barrier,migrate": ("counter-placeholder", WORKLOAD, 2),
    "swap types=kernel": ("counter-order", WORKLOAD, 1),
    "recycled=5 types=kernel every=9": ("counter-stale", WORKLOAD, 2),
    "late counters=end,complete types=write every=50": ("outside-host-window", WORKLOAD, 1),
    "ignore-waits types=marker": ("dependency-order", WORKLOAD, 3),
    "rate=3/125": ("clock-rate", WORKLOAD, 1),
    "jump only=100": ("clock-step", WORKLOAD, 2),
    "idle-stop=10ms": ("clock-stops-when-idle", WORKLOAD, 4),
    "timer-offset=100s": ("timer-timebase", WORKLOAD, 1),
    "start-at-submit": ("wait-billed-as-work", WORKLOAD, 8),
    "stretch=0 types=kernel": ("duration-collapsed", LONG_KERNELS, 3),
    "rocm-marker": ("markers-too-close", WORKLOAD, 3),
    "tick=20us resolution=1": ("resolution-untrue", WORKLOAD, 2),
}
MORE_FAULTS = {
    "unwritten counters=end types=write": ("counter-unavailable", WORKLOAD, 1),
    "refuse-profiling": ("counter-unavailable", WORKLOAD, 1),
    "all-ones only=1": ("counter-placeholder", WORKLOAD, 1),
    "frozen types=unmap": ("counter-placeholder", WORKLOAD, 2),
    "zero counters=complete types=copy": ("counter-placeholder", WORKLOAD, 1),
    "early=5ms counters=complete types=write": ("counter-order", WORKLOAD, 1),
    "changing": ("counter-stale", "--profile=1 read-times", 1),
    "stretch=3 types=kernel": ("outside-host-window", WORKLOAD, 1),
    "queued-at-start types=kernel": ("outside-host-window", WORKLOAD, 2),
    "ignore-waits types=barrier": ("dependency-order", WORKLOAD, 2),
    "ignore-waits types=kernel": ("dependency-order", "--pause-us=5000 kernel gate", 1),
    "rate=1000": ("clock-rate", WORKLOAD, 1),
    "rate=1.05": ("clock-rate", WORKLOAD, 1),
    "wrap=32 epoch=-1500ms": ("clock-step", "--rounds=40 --pause-us=50000 kernel", 2),
    "host-clock counters=queued,submit no-timer": ("clock-step", WORKLOAD, 1),
}
ODD_BUT_HONEST = [
    "epoch=0 tick=1ms",
    "epoch=-20ms drift=900",
    "tick=250/3 no-timer",
    "start-at-submit types=marker,barrier",
    "overlap=30us types=write",
    "batch",
    "latency=500us first-launch=100ms",
]


def make_reproducer(directory, env, traces, *arguments):
    report = live("replay", directory, env, "--reproducer", "fault.c", *arguments, traces)
    return report["reproducer"], built(directory / "fault.c")


def reproduce_simulated(directory, script):
    rule, workload, _ = (FAULTS | MORE_FAULTS)[script]
    env = driver("sim", directory, script)
    traces = record_simulated(directory, script, workload)
    made, program = make_reproducer(directory, env, traces, "--rule", rule)
    statuses = {
        "faulty": run(program, env=env, status=None).returncode,
        "pocl": run(program, env=driver("pocl", directory), status=None).returncode,
    }
    return made, program, statuses


simulated = side_by_side(reproduce_simulated)
CASES = [*FAULTS, *(MORE_FAULTS if HEAVY else [])]


@pytest.mark.parametrize("case", CASES)
def test_reproducer_tells_the_faulty_driver_from_pocl(simulated, case):
    rule, _, most_commands = (FAULTS | MORE_FAULTS)[case]
    made, _, statuses = simulated[case].result()

    assert made["rule"] == rule
    assert made["commands"] <= most_commands
    assert statuses == {"faulty": 1, "pocl": 0}


@heavy
@pytest.mark.parametrize("case", CASES)
def test_reproducer_clears_odd_but_honest_drivers(simulated, tmp_path, case):
    _, program, _ = simulated[case].result()
    for script in ODD_BUT_HONEST:
        run(program, env=driver("sim", tmp_path, script), status=0)


def reported_arguments(directory):
    """The arguments that the bug report gives the reproducer."""
    command = re.search(r"^\./reproducer.*", (directory / "fault.md").read_text(), re.MULTILINE)
    return shlex.split(command[0])[1:]


@pytest.mark.parametrize(
    ("name", "version", "variants"),
    [
        ("rusticl", "22.3", ["QUEUED is 0", "SUBMIT is 1", "START is 2", "END is 3"]),
        (
            "intel",
            "2026",
            [f"{t}: {c} is 0" for t in ("MARKER", "BARRIER") for c in ("QUEUED", "SUBMIT")],
        ),
    ],
)
def test_reproducer_shows_each_variant_of_a_real_fault_beside_pocl(
    tmp_path, name, version, variants
):
    env = driver(name, tmp_path)
    report = live("probe", tmp_path, env, "--reproducer", "fault.c")
    if version not in report["devices"][0]["driver"]:
        pytest.skip(f"the fault is known for version {version}")
    program = built(tmp_path / "fault.c")
    both = vendor_directory(tmp_path / "both", driver_library("pocl"), driver_library(name))
    env["OCL_ICD_VENDORS"] = both

    assert report["reproducer"]["commands"] <= 2
    for arguments in ([], reported_arguments(tmp_path)):
        output = run(program, *arguments, env=env, status=1).stdout
        assert all(part in output for part in [report["devices"][0]["platform"], *variants])
    run(program, "Portable", env=env, status=0)
    run(program, env=driver("pocl", tmp_path), status=0)


def test_reproducer_shows_a_short_duration_by_handshake(tmp_path):
    env = scaled_pocl(tmp_path, 0.9)
    made = live("probe", tmp_path, env, "--reproducer", "fault.c")["reproducer"]
    program = built(tmp_path / "fault.c")

    assert (made["rule"], made["commands"]) == ("duration-too-short", 1)
    assert "the host saw the kernel run" in run(program, env=env, status=1).stdout
    run(program, env=driver("pocl", tmp_path), status=0)
    assert "No handshake" in run(program, env=driver("sim", tmp_path), status=2).stderr


def test_reproducer_refuses_an_ambiguous_choice_and_prints_names_safely(tmp_path):
    faulty = "name=GPU\x1b[2J zero types=barrier"
    traces = record_simulated(tmp_path, faulty, "--rounds=6 --pause-us=40000 mixed")
    _, program = make_reproducer(tmp_path, driver("sim", tmp_path, faulty), traces)
    several = driver("sim", tmp_path, f"name=GPU-good; {faulty}")

    shown = run(program, *reported_arguments(tmp_path), env=several, status=1)
    refused = run(program, "GPU", env=several, status=2)
    assert "GPU-good" in refused.stderr
    assert "\x1b" not in shown.stdout + refused.stderr + (tmp_path / "fault.md").read_text()
    run(program, "#0", env=several, status=0)
    run(program, "no such device", env=several, status=2)
    run(program, env=driver("sim", tmp_path, "name=one; name=two"), status=2)


def test_neither_file_tells_of_the_user(tmp_path):
    directory = tmp_path / "private-place"
    directory.mkdir()
    rows = [
        f"NDRANGE_KERNEL,private_kernel,{i}000000,{i}001000,{i}009000,0,0" for i in range(1, 99)
    ]
    header = "command,name,host_enter,host_return,host_done,start,end"
    (directory / "table.csv").write_text("\n".join([header, *rows]) + "\n")
    clwitness("import", directory / "table.csv", "-o", directory / "private.clwt")
    env = driver("sim", directory, "name=*/GPU| zero types=kernel")
    source = directory / "fault.c"
    live("replay", directory, env, "--reproducer", source, directory / "private.clwt")

    run(built(source), env=env, status=1)
    report = source.with_suffix(".md").read_text()
    for text in (source.read_text(), report):
        assert "private" not in text
        assert socket.gethostname() not in text.replace("`", " ").split()
    for part in ["specification requires", "Profiling Operations", "we infer", "1% of drift"]:
        assert part in report
    for part in ["of 5 runs", "cc fault.c -lOpenCL", "ocl-icd", "Linux"]:
        assert part in report


def test_probe_replaces_only_files_that_it_wrote(tmp_path):
    env = driver("sim", tmp_path, "query-error types=map")
    (tmp_path / "fault.md").write_text("my notes\n")
    result = clwitness("probe", "--reproducer", "fault.c", env=env, status=2, cwd=tmp_path)
    assert "will not replace fault.md" in result.stderr
    assert (tmp_path / "fault.md").read_text() == "my notes\n"

    (tmp_path / "fault.md").write_text("Written by clwitness 0.0\n")
    made = live("probe", tmp_path, env, "--reproducer", "fault.c")["reproducer"]
    # A map and an unmap for each of the three kinds of memory that show the fault.
    assert (made["commands"], made["report"]) == (6, "fault.md")
    assert "MAP_BUFFER" in run(built(tmp_path / "fault.c"), env=env, status=1).stdout
