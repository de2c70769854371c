"""A traced program holds the memory that it holds bare, and the driver is left undisturbed.

tests/bench measures how the cost of these scenes grows.
"""

import pytest
from attaching import WAYS, attached
from harness import PROGRAMS, accusations, check, driver, heavy, run
from recordings import no_work, require_no_proof

MB = 1 << 20


def figures(env, scene, count):
    """Lines that the driver printed, then memory growth in bytes and the slowest call in ns."""
    *lines, last = run(PROGRAMS / "resources", scene, count, env=env).stdout.splitlines()
    growth, slowest, _ = map(int, last.split())
    return lines, growth, slowest


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["sim", "rusticl", "intel"])
def test_released_buffers_are_not_kept_alive(tmp_path, name, way):
    env = driver(name, tmp_path)
    _, bare, _ = figures(env, "frames", 60)
    _, traced, _ = figures(attached(way, env, tmp_path), "frames", 60)
    # All 60 frames would be 480 MB. A busy machine holds a few more in flight.
    assert traced < bare + 100 * MB
    assert check(tmp_path / "traces")["commands"]["lost"] == 0


@pytest.mark.parametrize("way", WAYS)
def test_enqueue_does_not_wait_for_a_running_kernel(tmp_path, way):
    env = attached(way, driver("sim", tmp_path, "status-blocks"), tmp_path)
    _, _, slowest = figures(env, "backlog", 5000)
    # The kernel takes two seconds.
    assert slowest < 1e9
    assert check(tmp_path / "traces")["commands"]["timed"] == 5002


@pytest.mark.parametrize("way", WAYS)
def test_unsubmitted_commands_are_not_flushed(tmp_path, way):
    env = attached(way, driver("sim", tmp_path, "lazy status-flushes kernel-unit=0"), tmp_path)
    lines, _, _ = figures(env, "backlog", 5000)
    assert lines == []


@pytest.mark.parametrize("name", ["sim", "intel"])
def test_cancelled_commands_are_accounted_for(tmp_path, name):
    figures(attached("layer", driver(name, tmp_path), tmp_path), "cancellations", 4000)
    report = check(tmp_path / "traces")
    assert report["commands"]["enqueued"] == 4001
    assert report["commands"]["failed"] > 3000
    assert not accusations(report)


@pytest.mark.parametrize("count", [100_000, pytest.param(1_100_000, marks=heavy)])
@pytest.mark.parametrize("scene", ["queues", "kernels"])
def test_objects_that_come_and_go_cost_no_memory_and_get_a_verdict(tmp_path, scene, count):
    env = no_work(tmp_path) | {"CLWITNESS_NO_WORK_FRESH_ADDRESSES": 1}
    _, bare, _ = figures(env, scene, count)
    _, traced, _ = figures(attached("layer", env, tmp_path), scene, count)
    assert traced < bare + 16 * MB
    report = check(tmp_path / "traces")
    assert report["commands"]["timed"] == count + 1
    require_no_proof(report)


def test_hundreds_of_devices_get_a_verdict(tmp_path):
    figures(attached("layer", driver("pocl", tmp_path), tmp_path), "devices", 600)
    assert check(tmp_path / "traces")["commands"]["timed"] == 601
