// Times eight kernels, with one of the slips that people make.
//
//   slips narrow-variable|wrong-constant|start-twice|time-the-copy|never-wait|refused

#include <string_view>

#include "tests/programs/session.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::string_view slip = argv[1];
  const Session session;
  cl_command_queue queue = session.new_queue(CL_QUEUE_PROFILING_ENABLE);
  // The simulated driver runs a kernel for this many nanoseconds.
  const auto set_length = [&](cl_uint length) {
    require(clSetKernelArg(session.kernel, 1, sizeof length, &length), "clSetKernelArg");
  };
  set_length(2'000'000);
  for (int round = 0; round < 8; ++round) {
    cl_event event = nullptr;
    cl_ulong value = 0;
    require(session.launch(queue, &event), "launch");
    if (slip == "time-the-copy") {
      clReleaseEvent(event);
      clEnqueueReadBuffer(queue, session.buffer, CL_TRUE, 0, 4, &value, 0, nullptr, &event);
    }
    if (slip == "refused") {
      clEnqueueReadBuffer(queue, session.buffer, CL_TRUE, 1 << 30, 4, &value, 0, nullptr, nullptr);
    }
    require(clFinish(queue), "clFinish");
    for (cl_profiling_info name : {CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END}) {
      if (slip == "wrong-constant") name = CL_EVENT_COMMAND_TYPE;
      if (slip == "start-twice") name = CL_PROFILING_COMMAND_START;
      clGetEventProfilingInfo(event, name, slip == "narrow-variable" ? 4 : 8, &value, nullptr);
    }
    clReleaseEvent(event);
  }
  if (slip != "never-wait") return 0;
  set_length(4'000'000'000);
  for (int round = 0; round < 100; ++round) require(session.launch(queue), "launch");
}
