"""An ordinary dpctl script: 10 kernels, 2 transfers and a barrier. Times go to standard error."""

import ctypes
import sys

import dpctl
import dpctl.memory
import dpctl.program
import numpy

SOURCE = """
kernel void stir(global uint* data, uint rounds) {
  uint value = data[get_global_id(0)];
  for (uint i = 0; i < rounds; ++i) value = (value ^ value >> 7) * 2654435761U + 1;
  data[get_global_id(0)] = value;
}
"""

profiling = "profiling" in sys.argv
queue = dpctl.SyclQueue(property=["in_order"] + ["enable_profiling"] * profiling)
kernel = dpctl.program.create_program_from_source(queue, SOURCE).get_sycl_kernel("stir")
host = numpy.ones(1024, numpy.uint32)
data = dpctl.memory.MemoryUSMDevice(host.nbytes, queue=queue)
data.copy_from_host(host.view(numpy.uint8))
for _ in range(10):
    event = queue.submit(kernel, [data, ctypes.c_uint(8000)], [1024], [64])  # the launch
    if profiling:
        times = (event.profiling_info_submit, event.profiling_info_start, event.profiling_info_end)
        print("times kernel", *times, file=sys.stderr)
queue.submit_barrier().wait()
print("sum", data.copy_to_host().view(numpy.uint32).sum())
