// Times a kernel as many programs do: from a marker or a barrier before it to one after it.
//
//   between_markers ITERATIONS [ROUNDS]
//
// Each line has the kind of bracket and, in nanoseconds: END of the second bracket less END of the
// first; the kernel's own END - START; the host's time for the enqueue calls; and for all of it.

#include <chrono>
#include <cstdint>

#include "tests/programs/session.h"

namespace {

using Clock = std::chrono::steady_clock;

long long counter(cl_event event, cl_profiling_info name) {
  cl_ulong value = 0;
  require(clGetEventProfilingInfo(event, name, sizeof value, &value, nullptr), "reading a counter");
  return static_cast<long long>(value);
}

long long nanoseconds_since(Clock::time_point start) {
  return std::chrono::nanoseconds(Clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const Session session;
  const char* source =
      "kernel void spin(global float* data, uint iterations) {"
      "  float x = data[0];"
      "  for (uint i = 0; i < iterations; ++i) x = x * 0.999f + 1.0f;"
      "  data[0] = x;"
      "}";
  cl_program program = clCreateProgramWithSource(session.context, 1, &source, nullptr, nullptr);
  require(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), "clBuildProgram");
  cl_kernel spin = clCreateKernel(program, "spin", nullptr);
  const cl_uint iterations = std::atoi(argv[1]);
  clSetKernelArg(spin, 0, sizeof(cl_mem), &session.buffer);
  clSetKernelArg(spin, 1, sizeof iterations, &iterations);
  cl_command_queue queue = session.new_queue(CL_QUEUE_PROFILING_ENABLE);
  const auto launch = [&](cl_event* event) {
    const std::size_t one = 1;
    require(clEnqueueNDRangeKernel(queue, spin, 1, nullptr, &one, &one, 0, nullptr, event), "spin");
  };
  launch(nullptr);
  clFinish(queue);

  for (int round = argc > 2 ? std::atoi(argv[2]) : 5; round > 0; --round) {
    for (const bool marker : {true, false}) {
      const auto bracket = marker ? clEnqueueMarkerWithWaitList : clEnqueueBarrierWithWaitList;
      std::array<cl_event, 3> events{};
      auto& [first, kernel, second] = events;
      const Clock::time_point start = Clock::now();
      require(bracket(queue, 0, nullptr, &first), "the first bracket");
      launch(&kernel);
      require(bracket(queue, 0, nullptr, &second), "the second bracket");
      const long long enqueuing = nanoseconds_since(start);
      clFinish(queue);
      const long long whole = nanoseconds_since(start);
      const auto end_of = [](cl_event event) { return counter(event, CL_PROFILING_COMMAND_END); };
      std::printf("%s %lld %lld %lld %lld\n", marker ? "marker" : "barrier",
                  end_of(second) - end_of(first),
                  end_of(kernel) - counter(kernel, CL_PROFILING_COMMAND_START), enqueuing, whole);
      for (cl_event event : events) clReleaseEvent(event);
    }
  }
}
