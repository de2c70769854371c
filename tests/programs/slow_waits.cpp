// Waits for one kernel at a time, after doing something that can honestly lengthen the wait.
//
//   slow_waits nothing|release|callback

#include <unistd.h>

#include <string_view>

#include "tests/programs/session.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::string_view cause = argv[1];
  const Session session;
  cl_command_queue queue = session.new_queue();
  for (int round = 0; round < 12; ++round) {
    cl_mem temporary = session.new_buffer();
    require(clSetKernelArg(session.kernel, 0, sizeof(cl_mem), &temporary), "clSetKernelArg");
    cl_event event = nullptr;
    require(session.launch(queue, &event), "launch");
    if (cause == "release") clReleaseMemObject(temporary);
    if (cause == "callback") {
      clSetEventCallback(
          event, CL_RUNNING, [](cl_event, cl_int, void*) { usleep(12'000); }, nullptr);
    }
    require(clFinish(queue), "clFinish");
    if (cause != "release") clReleaseMemObject(temporary);
    clReleaseEvent(event);
  }
  clReleaseCommandQueue(queue);
}
