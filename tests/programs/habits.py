"""Things that PyOpenCL programs do, rightly or not. The argument names one.

Tests find the enqueuing lines by their comments.
"""

import contextlib
import sys

import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
data = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)


def build(name, factor=0.5):
    body = f"float v = *x; for (int i = 0; i < n; ++i) v = v * {factor}f + 1; *x = v;"
    source = f"kernel void {name}(global float* x, int n) {{ {body} }}"
    return cl.Kernel(cl.Program(context, source).build(), name)


def launch(kernel, turns=1000, size=1, local=1, **options):
    return kernel(queue, (size,), (local,), data, np.int32(turns), **options)  # the launch


def duration(event):
    event.wait()
    return event.profile.end - event.profile.start


def around(counter):
    work = build("work")
    for _ in range(6):
        before = cl.enqueue_barrier(queue)
        launch(work, 20_000_000)
        after = cl.enqueue_barrier(queue)
        after.wait()
        print(getattr(after.profile, counter) - getattr(before.profile, counter))


def two_passes(timed):
    first, second = build("first"), build("second")
    for _ in range(6):
        event = launch(first, 10_000_000)
        print(duration(event) if timed == "both" else event.wait())
        print(duration(launch(second, 1_000_000)))


def user_event():
    gate = cl.UserEvent(context)
    event = launch(build("work"), wait_for=[gate])
    gate.set_status(cl.command_execution_status.COMPLETE)
    event.wait()
    with contextlib.suppress(cl.Error):
        print(gate.profile.end)


def failures():
    work = build("work")
    launch(work).wait()
    for _ in range(3):
        with contextlib.suppress(cl.Error):
            launch(work, size=7, local=4)
    with contextlib.suppress(cl.Error):
        cl._cl._Program(context, "#error no")._build(options=b"")
    with contextlib.suppress(cl.Error):
        cl.Buffer(context, cl.mem_flags.READ_WRITE, 1 << 60)


def variants():
    for factor in (0.5, 0.25):
        same_name = build("same_name", factor)
        for size in (1, 16):
            for _ in range(4):
                launch(same_name, 100_000, size).wait()


def mapping():
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
    shared = cl.Buffer(context, flags, 1 << 26)
    for _ in range(4):
        view, _ = cl.enqueue_map_buffer(queue, shared, cl.map_flags.READ, 0, 1 << 26, np.uint8)
        view.base.release(queue).wait()


def phases():
    import clwitness

    work = build("work")
    launch(work).wait()
    for _ in range(3):
        with clwitness.region("step"):
            cl.enqueue_marker(queue)  # the marker
            with clwitness.region("solve"):
                launch(work).wait()


globals()[sys.argv[1]](*sys.argv[2:])
