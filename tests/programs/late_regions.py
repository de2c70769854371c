"""Regions whose kernels run after they have ended."""

import clwitness
import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
work = cl.Kernel(cl.Program(context, "kernel void work(int turns) {}").build(), "work")

for _ in range(5):
    with clwitness.region("heavy"):
        work(queue, (4096,), (64,), np.int32(20_000_000))
    with clwitness.region("light"):
        queue.finish()
    with clwitness.region("hasty"):
        work(queue, (4096,), (64,), np.int32(20_000_000))
    queue.finish()
