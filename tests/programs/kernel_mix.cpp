// A loop over four kernels, in which a fifth kernel, a marker and a transfer are rare.

#include <string>

#include "tests/programs/session.h"

int main() {
  constexpr int kRounds = 4000;
  const Session session;
  const std::array<std::string, 5> names = {"a", "b", "c", "d", "rare"};
  std::string source;
  for (const std::string& name : names) source += "kernel void " + name + "() {}\n";
  const char* text = source.c_str();
  cl_program program = clCreateProgramWithSource(session.context, 1, &text, nullptr, nullptr);
  require(clBuildProgram(program, 1, &session.device, "", nullptr, nullptr), "clBuildProgram");

  cl_command_queue queue = session.new_queue();
  // As many libraries do, it makes a kernel object for each launch.
  const auto launch = [&](const std::string& name) {
    cl_kernel kernel = clCreateKernel(program, name.c_str(), nullptr);
    require(clEnqueueTask(queue, kernel, 0, nullptr, nullptr), "launch");
    clReleaseKernel(kernel);
  };
  for (int round = 1; round <= kRounds; ++round) {
    for (std::size_t i = 0; i < 4; ++i) launch(names[i]);
    if (round % 1000 == 0) launch("rare");
    if (round % 100 == 0) clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr);
    if (round % 40 != 0) continue;
    cl_uint cell = 0;
    cl_event read = nullptr;
    clEnqueueReadBuffer(queue, session.buffer, CL_TRUE, 0, sizeof cell, &cell, 0, nullptr, &read);
    clReleaseEvent(read);
  }
  clReleaseCommandQueue(queue);
  clReleaseProgram(program);
}
