"""The usual way to time a kernel with PyOpenCL. Prints how many commands it issued."""

import numpy as np
import pyopencl as cl

ROUNDS = 50

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
values = np.arange(4096, dtype=np.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
source = "kernel void twice(global float* a) { a[get_global_id(0)] *= 2; }"
twice = cl.Program(context, source).build().twice

total = 0
for _ in range(ROUNDS):
    event = twice(queue, values.shape, None, buffer)
    event.wait()
    total += event.profile.end - event.profile.start
print(ROUNDS)
