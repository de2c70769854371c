"""An autotuner: enqueues its candidates as a batch, and believes their events.

    autotune.py [ROUNDS [gated]]

Prints JSON: for each candidate and round, in milliseconds, END - START as `read`, and the `truth`.
That is the real driver's figure under the lying layer. Otherwise it is the host's time for the
candidate alone, on a queue without profiling.
"""

import ctypes
import json
import os
import sys
import time

import numpy as np
import pyopencl as cl

TARGETS_MS = [20, 50, 2, 10, 3, 5]
# llvmpipe cuts a loop short after 65,535 turns, so the work grows with the number of items.
SOURCE = """
__kernel void candidate(__global float* data) {
  float value = data[get_global_id(0) % 64];
  for (uint i = 0; i < 20000; ++i) value = value * 0.999f + 1.0f;
  data[get_global_id(0) % 64] = value;
}
"""
TRUE_START, TRUE_END = 0x11282, 0x11283

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
plain = cl.CommandQueue(context)
profiled = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
data = cl.Buffer(context, flags, hostbuf=np.zeros(64, np.float32))
kernel = cl.Program(context, SOURCE).build().candidate


def launch(queue, items, wait_for=None):
    return kernel(queue, (items,), (1,), data, wait_for=wait_for)


def alone(items):
    start = time.perf_counter()
    launch(plain, items).wait()
    return (time.perf_counter() - start) * 1e3


def true_duration(event):
    query = ctypes.CDLL("libOpenCL.so.1").clGetEventProfilingInfo
    start, end = ctypes.c_uint64(), ctypes.c_uint64()
    for name, value in ((TRUE_START, start), (TRUE_END, end)):
        handle, room = ctypes.c_void_p(event.int_ptr), ctypes.c_size_t(8)
        assert query(handle, name, room, ctypes.byref(value), None) == 0
    return (end.value - start.value) / 1e6


item_ms = min(alone(256) for _ in range(5)) / 256
candidates = [max(1, round(target / item_ms)) for target in TARGETS_MS]
results = [{"items": items, "read": [], "truth": []} for items in candidates]
for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 5):
    gate = [cl.UserEvent(context)] if "gated" in sys.argv else []
    events = [launch(profiled, items, gate) for items in candidates]
    for event in gate:
        event.set_status(cl.command_execution_status.COMPLETE)
    profiled.finish()
    for result, event in zip(results, events, strict=True):
        result["read"].append((event.profile.end - event.profile.start) / 1e6)
        truth = (
            true_duration(event)
            if "scaled_durations" in os.environ.get("OPENCL_LAYERS", "")
            else alone(result["items"])
        )
        result["truth"].append(truth)
print(json.dumps(results))
