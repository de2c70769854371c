"""What the recipes share: a kernel that runs for as long as it is told to."""

import numpy as np
import pyopencl as cl

SOURCE = """
__kernel void NAME(__global float* data, uint rounds) {
  float value = data[get_global_id(0)];
  for (uint i = 0; i < rounds; ++i) value = value * 0.999f + 1.0f;
  data[get_global_id(0)] = value;
}
"""


class Spinner:
    """A kernel of the given name, with a buffer of `floats` numbers and a host copy of it."""

    def __init__(self, context: cl.Context, name: str, floats: int = 1 << 20) -> None:
        self.host = np.zeros(floats, np.float32)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        self.buffer = cl.Buffer(context, flags, hostbuf=self.host)
        self.kernel = cl.Kernel(cl.Program(context, SOURCE.replace("NAME", name)).build(), name)

    def launch(self, queue: cl.CommandQueue, rounds: int) -> cl.Event:
        self.kernel.set_args(self.buffer, np.uint32(rounds))
        return cl.enqueue_nd_range_kernel(queue, self.kernel, (1,), (1,))

    def write(self, queue: cl.CommandQueue, blocking: bool = False) -> cl.Event:
        return cl.enqueue_copy(queue, self.buffer, self.host, is_blocking=blocking)

    def read(self, queue: cl.CommandQueue, blocking: bool = True) -> cl.Event:
        return cl.enqueue_copy(queue, self.host, self.buffer, is_blocking=blocking)


def profiled_queue(context: cl.Context) -> cl.CommandQueue:
    return cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)


def milliseconds(event: cl.Event) -> float:
    """END - START, taken on trust as most programs take it."""
    return float(event.profile.end - event.profile.start) / 1e6
