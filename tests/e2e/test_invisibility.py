"""Each place where forced profiling or an added event could show looks as on the bare driver."""

import pytest
from attaching import decoded, same_as_bare
from attaching import drivers_and_ways as on
from harness import PROGRAMS, accusations, driver

NOT_AVAILABLE = -7

on_every_driver = on("sim", "pocl", "rusticl", "oclgrind", "pocl7", "intel")


@pytest.fixture
def look(name, way, tmp_path):
    """Runs a scenario bare and traced; returns what both saw, and the verdict."""

    def compare(scenario, script=""):
        env = driver(name, tmp_path, script)
        return same_as_bare(way, env, tmp_path, PROGRAMS / "exposures", scenario)

    return compare


@on_every_driver
def test_every_queue_creator_hides_the_flag_and_keeps_the_list(look):
    seen, report = look("queue-creators")
    assert "legacy: bits 0" in seen
    assert report["commands"]["timed"] == len(seen.splitlines())


@on_every_driver
def test_profiling_queries_get_the_bare_answer(look, name):
    seen, report = look("profiling-queries")
    if name in ("sim", "oclgrind"):
        assert seen.startswith(f"1283 room 8: {NOT_AVAILABLE if name == 'sim' else 0} ")
    assert report["commands"]["timed"] == 1


@on_every_driver
def test_events_outlive_their_queues(look):
    seen, report = look("events-outliving-queues")
    assert seen.count("profiled: 0") == 8
    assert report["commands"]["timed"] == 16


@on("sim", "oclgrind")
def test_switching_profiling_off_only_seems_to(look):
    seen, report = look("set-queue-property")
    assert seen.count("set: 0") == report["commands"]["timed"] == 3


@on("sim", "rusticl", "intel")
def test_device_queues_are_left_alone(look, tmp_path):
    look("device-queue")
    assert decoded(tmp_path).count("PROFILING_FORCED") == 1


@on("sim", "rusticl", "intel")
def test_a_device_queue_inherits_no_hidden_flag(look, tmp_path):
    look("device-queue-after-release")
    assert decoded(tmp_path).count("PROFILING_FORCED") == 2


@on("sim", "pocl", "pocl7")
def test_command_buffer_takes_a_substitute_queue(look):
    seen, report = look("command-buffer")
    assert "on a substitute: 0" in seen
    assert report["commands"]["enqueued"] == 2


@on("sim")
def test_driver_that_refuses_events(look, tmp_path):
    seen, report = look("commands-without-events", "refuse-events")
    assert "kernel: 0" in seen
    assert "EVENT_REFUSED" in decoded(tmp_path)
    assert report["commands"]["untimed"] == 2


@on("sim")
def test_driver_that_refuses_the_flag(look, tmp_path):
    seen, _ = look("commands-without-events", "refuse-profiling")
    assert "kernel: 0" in seen
    assert "PROFILING_REFUSED" in decoded(tmp_path)


@on_every_driver
def test_marker_and_barrier_get_no_event(look):
    seen, report = look("commands-without-events")
    assert report["commands"]["timed"] == 1
    assert report["commands"]["untimed"] == 1 + ("marker: 0" in seen)


@on_every_driver
def test_failed_enqueue_leaves_the_event_variable_to_the_driver(look):
    seen, report = look("failed-enqueue")
    assert "read: -30" in seen
    assert report["commands"]["failed"] == report["commands"]["timed"] == 1


# Real drivers drop their own references in their own time.
@on("sim")
def test_reference_counts(look):
    seen, _ = look("reference-counts")
    assert "held event: 1" in seen
    assert seen.count("queue: 1") == 2


@on("sim", "pocl", "rusticl", "pocl7", "intel")
def test_destructor_callbacks_are_not_held_up(look):
    seen, _ = look("destructor-callbacks")
    assert seen == "buffer destroyed: 1\ncontext destroyed: 1\n"


# Bare Oclgrind waits in clFlush.
@on("sim", "pocl", "rusticl", "pocl7", "intel")
def test_gated_queue_is_released_without_waiting(look):
    seen, report = look("gated-queue")
    assert "held: 1" in seen
    assert report["commands"]["enqueued"] == 5002


@on("sim", "pocl", "rusticl", "oclgrind", "pocl7")
def test_exit_with_a_queue_still_gated(look):
    _, report = look("exit-while-gated")
    assert report["commands"]["pending"] == 1


@on_every_driver
def test_calls_from_inside_callbacks(look):
    seen, report = look("calls-from-callbacks")
    assert "chain complete: 1" in seen
    assert report["commands"]["timed"] == 50


@on("sim", "pocl", "rusticl", "pocl7", "intel")
def test_calls_from_inside_early_callbacks(look):
    seen, report = look("calls-from-early-callbacks")
    assert "called back: 1" in seen
    assert report["commands"]["timed"] == 4


@on("pocl", "pocl7", "intel")
def test_an_early_callback_holds_up_no_destructor(look):
    seen, _ = look("destructor-during-early-callback")
    assert seen == "context destroyed: 1\n"


@on("pocl")
def test_a_long_chain_of_queues_needs_little_stack(look):
    seen, report = look("chain-of-queues")
    assert seen == "wait: 0\n"
    assert report["commands"]["timed"] == 2000


# PoCL fails them within the call, and calls no callback that was set before.
@on("pocl", "pocl7")
def test_failed_commands_with_callbacks_count_as_failed(look):
    _, report = look("callbacks-on-failed-commands")
    assert report["commands"]["failed"] == 2
    assert accusations(report) == []


@on("sim", "pocl", "rusticl", "oclgrind", "intel")
def test_extension_lookups(look):
    seen, report = look("extension-lookups")
    assert "clNoSuchFunction: 0" in seen
    assert report["commands"]["timed"] == (3 if "copied: 42" in seen else 1)


@on("sim")
def test_errno_threads_descriptors_and_signal_handlers(look):
    seen, report = look("process-state")
    assert "errno kept: 1" in seen
    assert report["commands"]["timed"] == 20000


# Oclgrind is not thread-safe.
@on("sim", "pocl", "rusticl", "pocl7", "intel")
def test_many_threads(look, name):
    seen, report = look("many-threads")
    assert "exposed: 0" in seen
    assert report["commands"]["timed"] == report["commands"]["enqueued"] == 320
    assert name in ("rusticl", "intel") or accusations(report) == []


# The others do not survive such calls when bare.
@on("sim", "pocl", "rusticl")
def test_calls_from_exit_handlers(look):
    seen, report = look("calls-from-exit-handlers")
    assert seen.count("new bits: 0") == 2
    assert report["commands"]["enqueued"] >= 2
