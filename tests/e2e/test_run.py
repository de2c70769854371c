"""`clwitness run`: attaching, signals, the exit status, and saying why nothing was recorded."""

import contextlib
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from attaching import loader
from harness import (
    CLWITNESS,
    LAYER,
    PROGRAMS,
    check,
    clwitness,
    driver,
    environment,
    run,
    vendor_directory,
)

LOOP = PROGRAMS / "plain_loop"
LOOP_COMMANDS = 120
EACH_PLATFORM = PROGRAMS / "each_platform"


@pytest.fixture(autouse=True)
def _work_in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def enqueued(directory="clwitness-traces"):
    return check(directory)["commands"]["enqueued"]


@contextlib.contextmanager
def started(script, **options):
    """The launcher running a Python script, once that has printed its process id."""
    prelude = "import os, signal, sys, time\nready = lambda: print(os.getpid(), flush=True)\n"
    command = [CLWITNESS, "run", "--", sys.executable, "-c", prelude + script]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env=environment(), **pipes, **options) as launcher:
        try:
            yield launcher, int(launcher.stdout.readline())
        finally:
            launcher.kill()


def wait_for_state(pid, states):
    """Waits until a process is in one of the states of /proc, where X stands for gone."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            state = Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0]
        except OSError:
            state = "X"
        if state in states:
            return
        time.sleep(0.01)
    pytest.fail(f"process {pid} never came to a state in {states}")


def test_verdict_goes_to_stderr_and_leaves_the_status_alone(tmp_path):
    result = clwitness("run", "--", LOOP, env=driver("sim", tmp_path, "constants"))
    assert result.stdout == f"{LOOP_COMMANDS}\n"
    assert "counter-placeholder" in result.stderr
    assert "\x1b" not in result.stderr
    assert enqueued() == LOOP_COMMANDS


def test_only_this_runs_traces_are_judged(tmp_path):
    clwitness("run", "--", LOOP, env=driver("sim", tmp_path, "constants"))
    stderr = clwitness(
        "run", "--", "sh", "-c", f"{LOOP}; {LOOP}", env=driver("sim", tmp_path)
    ).stderr
    assert "counter-placeholder" not in stderr
    assert enqueued() == 3 * LOOP_COMMANDS
    suggestion = stderr.split("$ clwitness ")[1].splitlines()[0]
    assert "240" in run("sh", "-c", f"{CLWITNESS} {suggestion}").stdout
    assert "nothing was recorded" in clwitness("run", "--", "true").stderr


def test_arguments_and_streams_belong_to_the_program():
    script = 'cat; printf "<%s>" "$@"'
    words = ["--help", "-o", "a b", "", "--", "check"]
    for separator in (["--"], []):
        result = clwitness("run", *separator, "sh", "-c", script, "sh", *words, input="in")
        assert result.stdout == "in" + "".join(f"<{word}>" for word in words)


def test_output_directory_and_sampling(tmp_path):
    env = driver("sim", tmp_path) | {"CLWITNESS_OUTPUT": "by variable"}
    clwitness("run", "--", "sh", "-c", f"cd / && {LOOP}", env=env)
    assert enqueued("by variable") == LOOP_COMMANDS
    clwitness("run", "-o", "a/b", "--sample", 0, "--", LOOP, env=env)
    assert check("a/b")["commands"]["untimed"] == LOOP_COMMANDS


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--attach", "glue", "--", "touch", "ran"],
        ["--sample", "-1", "--", "touch", "ran"],
        ["--sample", "many", "--", "touch", "ran"],
        ["--no-such-option", "--", "touch", "ran"],
        ["-o", "/dev/null/below", "--", "touch", "ran"],
    ],
)
def test_bad_usage_runs_nothing(arguments):
    assert len(clwitness("run", *arguments, status=2).stderr.splitlines()) == 1
    assert not Path("ran").exists()


def test_program_that_cannot_start():
    assert "No such file" in clwitness("run", "--", "./absent", status=127).stderr
    Path("data").touch()
    assert "Permission denied" in clwitness("run", "--", "./data", status=126).stderr


@pytest.mark.parametrize("status", [0, 1, 3, 255])
def test_exit_status(status):
    clwitness("run", "--", "sh", "-c", f"exit {status}", status=status)


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL, signal.SIGINT, signal.SIGPIPE])
def test_dies_by_the_programs_signal_after_the_verdict(number, tmp_path):
    script = f"{LOOP}; kill -{int(number)} $$"
    result = clwitness("run", "--", "sh", "-c", script, env=driver("sim", tmp_path), status=-number)
    assert "clean" in result.stderr.lower()


def test_status_survives_a_closed_stderr_and_an_ignored_sigchld():
    unread, stderr = os.pipe()
    os.close(unread)
    result = subprocess.run(
        [CLWITNESS, "run", "--", "sh", "-c", "exit 7"],
        stderr=stderr,
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
        check=False,
    )
    os.close(stderr)
    assert result.returncode == 7


def test_program_inherits_signal_settings_and_descriptors():
    def as_nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    for command in (("grep", "^Sig[BI]", "/proc/self/status"), ("ls", "/proc/self/fd")):
        bare = run(*command, preexec_fn=as_nohup)
        assert clwitness("run", "--", *command, preexec_fn=as_nohup).stdout == bare.stdout


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGUSR1", "SIGRTMIN"])
def test_signals_are_passed_on(name):
    script = f"signal.signal(signal.{name}, lambda *_: os._exit(42)); ready(); time.sleep(300)"
    with started(script) as (launcher, _):
        launcher.send_signal(getattr(signal, name))
        assert launcher.wait() == 42


def test_ctrl_c_reaches_the_program_once():
    terminal, line = pty.openpty()
    script = """
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGUSR1])
ready()
signal.sigwait([signal.SIGINT])
ready()
signal.sigwait([signal.SIGUSR1])
sys.exit(signal.SIGINT in signal.sigpending())"""

    def take_terminal():
        os.close(os.open(os.ttyname(line), os.O_RDWR))

    with started(script, start_new_session=True, preexec_fn=take_terminal) as (launcher, _):
        # Held back, so that a second SIGINT could not merge with the first.
        launcher.send_signal(signal.SIGSTOP)
        wait_for_state(launcher.pid, "T")
        os.write(terminal, b"\x03")
        launcher.stdout.readline()
        launcher.send_signal(signal.SIGCONT)
        launcher.send_signal(signal.SIGUSR1)
        assert launcher.wait() == 0


def test_stops_and_continues_with_the_program():
    with started("ready(); time.sleep(300)", process_group=0) as (launcher, program):
        for number, states in ((signal.SIGTSTP, "T"), (signal.SIGCONT, "RS")):
            launcher.send_signal(number)
            wait_for_state(program, states)
            wait_for_state(launcher.pid, states)


def test_killing_the_launcher_kills_the_program():
    with started("ready(); time.sleep(300)") as (launcher, program):
        launcher.kill()
        wait_for_state(program, "XZ")


@pytest.mark.parametrize("name", ["system", "layerless", "conda", "cuda", "khronos"])
def test_finds_a_way_under_the_programs_loader(name, tmp_path):
    env = driver("sim", tmp_path) | {"LD_LIBRARY_PATH": loader(name, tmp_path).parent}
    clwitness("run", "--", LOOP, env=env)
    assert enqueued() == LOOP_COMMANDS


@pytest.mark.parametrize("attach", ["auto", "icd"])
@pytest.mark.parametrize("name", ["copy", "conda", "cuda", "khronos", "wheel0", "wheel1"])
def test_follows_children_that_open_another_loader(name, attach, tmp_path):
    steps = (loader("system", tmp_path), f"!{EACH_PLATFORM} {loader(name, tmp_path)}")
    env = driver("sim", tmp_path)
    result = clwitness("run", "--attach", attach, "--", EACH_PLATFORM, *steps, env=env)
    assert result.stdout == run(EACH_PLATFORM, *steps, env=env).stdout
    assert enqueued() == 6


@pytest.mark.parametrize("attach", ["auto", "layer", "icd"])
def test_keeps_the_users_layer_in_the_program_and_its_child(attach, tmp_path):
    system = loader("system", tmp_path)
    env = driver("sim", tmp_path) | {"OPENCL_LAYERS": PROGRAMS.parent / "lib/libother_layer.so"}
    steps = (system, f"!{EACH_PLATFORM} {system}")
    result = clwitness("run", "--attach", attach, "--", EACH_PLATFORM, *steps, env=env)
    assert result.stdout.count("the other layer saw clFinish") == 2
    assert enqueued() == 6


@pytest.mark.parametrize("outer", ["auto", "icd"])
@pytest.mark.parametrize("inner", ["auto", "icd"])
def test_run_within_run_keeps_the_driver_and_records_once(outer, inner, tmp_path):
    nested = (CLWITNESS, "run", "-o", "inner", "--attach", inner, "--", LOOP)
    clwitness("run", "--attach", outer, "--", *nested, env=driver("sim", tmp_path))
    report = check("inner")
    assert report["commands"]["enqueued"] == LOOP_COMMANDS
    assert "Simulated" in report["devices"][0]["name"]


@pytest.mark.parametrize("place", ["a b/lib", "a b/lib/clwitness", "a:b/lib"])
def test_installed_tree_can_be_moved(place, tmp_path):
    prefix = tmp_path / place.split("/")[0]
    (prefix / "bin").mkdir(parents=True)
    (tmp_path / "link").symlink_to(shutil.copy(CLWITNESS, prefix / "bin"))
    assert "libclwitness.so is in neither" in run("./link", "run", "--", LOOP, status=2).stderr
    (tmp_path / place).mkdir(parents=True)
    shutil.copy(LAYER, tmp_path / place)
    run("./link", "run", "--", LOOP, env=driver("sim", tmp_path))
    assert enqueued() == LOOP_COMMANDS


def test_says_why_nothing_was_recorded(tmp_path):
    def reason(*arguments, env):
        stderr = clwitness("run", *arguments, env=env, status=None).stderr
        return " ".join(stderr.split("nothing was recorded")[1].split())

    working = driver("sim", tmp_path)
    layerless = working | {"LD_LIBRARY_PATH": loader("layerless", tmp_path).parent}
    assert "does not support layers" in reason("--attach", "layer", "--", LOOP, env=layerless)
    nothing = {"OCL_ICD_VENDORS": vendor_directory(tmp_path / "none")}
    assert "no OpenCL driver in" in reason("--", LOOP, env=nothing)
    broken = {"OCL_ICD_VENDORS": vendor_directory(tmp_path / "broken", "libmissing.so")}
    assert "no OpenCL driver that loads" in reason("--", LOOP, env=broken)
    assert "exited with status 2" in reason("--", PROGRAMS / "exposures", env=working)
    assert "was removed" in reason("-o", "gone", "--", "rm", "-r", "gone", env=working)
    assert "a warning above" in reason("--", LOOP, env=working | {"CLWITNESS_MAX_SIZE": "4K"})
    assert "another environment" in reason("--", "env", "-i", "true", env=working)
