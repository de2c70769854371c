// Ordinary programs whose use of memory and time a careless recorder changes.
//
//   resources SCENE COUNT
//
// Prints the growth of the resident set in bytes, the slowest call and the processor time that the
// scene took, both in nanoseconds.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/programs/session.h"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Not the mapped trace, which is the file's memory and not the program's.
long anonymous_bytes() {
  long size = 0;
  long resident = 0;
  long shared = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> shared;
  return (resident - shared) * getpagesize();
}

struct Scenes : Session {
  Scenes() {
    launch(queue);
    clFinish(queue);
    before = anonymous_bytes();
  }

  void note_memory() { growth = std::max(growth, anonymous_bytes() - before); }

  // A new frame every few milliseconds, released at once and never waited for.
  void frames(int count) {
    constexpr std::size_t kBytes = 8 << 20;
    for (int i = 0; i < count; ++i) {
      cl_mem frame = clCreateBuffer(context, CL_MEM_READ_WRITE, kBytes, nullptr, nullptr);
      clEnqueueFillBuffer(queue, frame, &i, sizeof i, 0, kBytes, 0, nullptr, nullptr);
      clFlush(queue);
      clReleaseMemObject(frame);
      std::this_thread::sleep_for(10ms);
      note_memory();
    }
  }

  // Launches behind a kernel that takes two seconds on the simulated driver.
  void backlog(int count) {
    const auto set_length = [&](cl_uint turns) { clSetKernelArg(kernel, 1, sizeof turns, &turns); };
    set_length(2'000'000'000);
    launch(queue);
    set_length(0);
    for (int i = 0; i < count; ++i) {
      const Clock::time_point start = Clock::now();
      launch(queue);
      slowest = std::max(slowest, Clock::now() - start);
      if (i % 1000 == 0) std::this_thread::sleep_for(100ms);
    }
    clFinish(queue);
  }

  void cancellations(int count) {
    cl_command_queue unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    std::vector<cl_event> gates(count);
    for (cl_event& gate : gates) {
      gate = clCreateUserEvent(context, nullptr);
      launch(unordered, nullptr, gate);
    }
    started = std::clock();
    for (cl_event gate : gates) clSetUserEventStatus(gate, -1);
  }

  void queues(int count) {
    for (int i = 0; i < count; ++i) {
      cl_command_queue own = new_queue();
      launch(own);
      clFinish(own);
      clReleaseCommandQueue(own);
    }
  }

  void kernels(int count) {
    for (int i = 0; i < count; ++i) {
      clReleaseKernel(kernel);
      kernel = new_kernel();
      launch(queue);
      clFinish(queue);
    }
  }

  // A sub-device for each request. They are kept, so that each is a new one.
  void devices(int count) {
    const std::array<cl_device_partition_property, 3> singly = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    for (int i = 0; i < count; ++i) {
      std::array<cl_device_id, 1024> parts{};
      require(clCreateSubDevices(device, singly.data(), parts.size(), parts.data(), nullptr),
              "splitting");
      cl_context own = clCreateContext(nullptr, 1, parts.data(), nullptr, nullptr, nullptr);
      cl_command_queue lane = clCreateCommandQueue(own, parts[0], 0, nullptr);
      clEnqueueMarkerWithWaitList(lane, 0, nullptr, nullptr);
      clFinish(lane);
    }
  }

  cl_command_queue queue = new_queue();
  long before = 0;
  long growth = 0;
  Clock::duration slowest{};
  std::clock_t started = std::clock();
};

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (Scenes::*)(int)> by_name = {
      {"frames", &Scenes::frames},
      {"backlog", &Scenes::backlog},
      {"cancellations", &Scenes::cancellations},
      {"devices", &Scenes::devices},
      {"queues", &Scenes::queues},
      {"kernels", &Scenes::kernels}};
  if (argc != 3) return 2;
  Scenes scenes;
  (scenes.*by_name.at(argv[1]))(std::stoi(argv[2]));
  scenes.note_memory();
  std::printf("%ld %ld %ld\n", scenes.growth, std::chrono::nanoseconds(scenes.slowest).count(),
              (std::clock() - scenes.started) * (1'000'000'000 / CLOCKS_PER_SEC));
  // Some drivers hang at exit when commands were cancelled.
  std::fflush(stdout);
  if (argv[1] == std::string("cancellations")) _exit(0);
}
