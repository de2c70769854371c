// Marks its phases with clwitness.h, and enqueues through C, through the C++ bindings and from a
// second thread. Tests find the enqueuing lines by their comments.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <cstdio>
#include <thread>

#include "include/clwitness.h"

namespace {

void mark(const cl::CommandQueue& queue) {
  clEnqueueMarkerWithWaitList(queue(), 0, nullptr, nullptr);  // through C
}

void step(const cl::CommandQueue& queue) {
  const clwitness::Region outer("step");
  mark(queue);
  {
    const clwitness::Region inner(std::string("solve"));
    queue.enqueueBarrierWithWaitList();  // through the bindings
    std::thread(mark, queue).join();
  }
  queue.finish();
}

}  // namespace

int main() {
  clwitness_region_end();
  clwitness_region_begin("setup");
  std::vector<cl::Platform> platforms;
  std::vector<cl::Device> devices;
  cl::Platform::get(&platforms);
  platforms.at(0).getDevices(CL_DEVICE_TYPE_ALL, &devices);
  const cl::CommandQueue queue{cl::Context(devices.at(0)), devices.at(0)};
  clwitness_region_end();

  for (int i = 0; i < 3; ++i) step(queue);
  mark(queue);
  queue.finish();
  std::puts("done");
}
