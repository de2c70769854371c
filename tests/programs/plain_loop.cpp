// An ordinary program that never asks for profiling or events. Prints how many commands it issued.

#include "tests/programs/session.h"

int main() {
  constexpr int kRounds = 40;
  const Session session;
  cl_command_queue queue = session.new_queue();
  for (int round = 0; round < kRounds; ++round) {
    cl_uint cell = 0;
    require(clEnqueueWriteBuffer(queue, session.buffer, CL_TRUE, 0, sizeof cell, &cell, 0, nullptr,
                                 nullptr),
            "write");
    require(session.launch(queue), "launch");
    require(clEnqueueReadBuffer(queue, session.buffer, CL_TRUE, 0, sizeof cell, &cell, 0, nullptr,
                                nullptr),
            "read");
  }
  require(clFinish(queue), "clFinish");
  clReleaseCommandQueue(queue);
  std::printf("%d\n", 3 * kRounds);
}
