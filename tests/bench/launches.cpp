// Times empty kernel launches on the first device.
//
// Each input line, "THREADS BATCH COMMANDS", makes every thread launch COMMANDS kernels on a queue
// of its own, with clFinish after each BATCH (0: never). The reply is a line with the nanoseconds
// a launch and the peak resident kilobytes. With the argument "floor", the program itself does the
// least that any profiler must: it asks for an event, reads five counters and releases it.
// With "floor, clocked" it also reads the host's clock around each launch, as any witness must.
//
// A second argument gives the kernel a loop of that many turns, and makes each wait a blocking
// read. With "gated" before it, a user event holds each batch, and only the wait for it is timed.

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace {

constexpr unsigned kMaxThreads = 8;

void require(cl_int result, const char* what) {
  if (result == CL_SUCCESS) return;
  std::fprintf(stderr, "launches: %s failed with %d\n", what, result);
  std::_Exit(1);
}

void read_clock() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
}

struct Lane {
  cl_command_queue queue = nullptr;
  cl_kernel kernel = nullptr;
  double nanoseconds = 0;
};

class Launcher {
 public:
  Launcher(std::string_view way, const char* turns)
      : timed_(way.starts_with("floor")),
        clocked_(way == "floor, clocked"),
        gated_(way == "gated") {
    cl_platform_id platform = nullptr;
    require(clGetPlatformIDs(1, &platform, nullptr), "finding a platform");
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr), "finding a device");
    cl_int result = CL_SUCCESS;
    context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &result);
    require(result, "making a context");
    std::string text = "kernel void nothing() {}";
    if (turns != nullptr) {
      text = std::string(
                 "kernel void turn(global uint* cell) { uint x = *cell; for (int i = 0; i < ") +
             turns + "; ++i) x = x * x + 1; *cell = x; }";
      cell_ = clCreateBuffer(context_, 0, sizeof(cl_uint), nullptr, nullptr);
    }
    const char* source = text.c_str();
    program_ = clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr);
    require(clBuildProgram(program_, 1, &device_, "", nullptr, nullptr), "building");
  }

  double time(unsigned thread_count, std::size_t batch, std::size_t commands) {
    std::atomic<unsigned> waiting{thread_count};
    std::vector<std::thread> threads;
    for (unsigned i = 0; i < thread_count; ++i) {
      if (lanes_[i].queue == nullptr) open(lanes_[i]);
      threads.emplace_back([&, i] {
        for (--waiting; waiting != 0;) std::this_thread::yield();
        run(lanes_[i], batch, commands);
      });
    }
    for (std::thread& thread : threads) thread.join();
    return std::ranges::max_element(lanes_.begin(), lanes_.begin() + thread_count, {},
                                    &Lane::nanoseconds)
        ->nanoseconds;
  }

 private:
  void open(Lane& lane) {
    cl_int result = CL_SUCCESS;
    lane.queue =
        clCreateCommandQueue(context_, device_, timed_ ? CL_QUEUE_PROFILING_ENABLE : 0, &result);
    require(result, "making a queue");
    lane.kernel = clCreateKernel(program_, cell_ != nullptr ? "turn" : "nothing", &result);
    require(result, "making a kernel");
    if (cell_ != nullptr) clSetKernelArg(lane.kernel, 0, sizeof(cl_mem), &cell_);
  }

  static void read_and_release(cl_event event) {
    for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE;
         ++name) {
      cl_ulong value = 0;
      require(clGetEventProfilingInfo(event, name, sizeof value, &value, nullptr), "a query");
    }
    clReleaseEvent(event);
  }

  void wait(const Lane& lane) const {
    cl_uint value = 0;
    require(cell_ == nullptr ? clFinish(lane.queue)
                             : clEnqueueReadBuffer(lane.queue, cell_, CL_TRUE, 0, sizeof value,
                                                   &value, 0, nullptr, nullptr),
            "a wait");
  }

  void run(Lane& lane, std::size_t batch, std::size_t commands) const {
    const std::size_t one = 1;
    const std::size_t step = batch != 0 ? batch : commands;
    std::vector<cl_event> events(timed_ ? step : 0);
    cl_event gate = gated_ ? clCreateUserEvent(context_, nullptr) : nullptr;
    if (gated_) require(clEnqueueMarkerWithWaitList(lane.queue, 1, &gate, nullptr), "the gate");
    auto start = std::chrono::steady_clock::now();
    for (std::size_t done = 0; done < commands; done += step) {
      cl_event* next_event = events.data();
      for (std::size_t i = 0; i < step; ++i) {
        if (clocked_) read_clock();
        require(clEnqueueNDRangeKernel(lane.queue, lane.kernel, 1, nullptr, &one, nullptr, 0,
                                       nullptr, timed_ ? next_event++ : nullptr),
                "a launch");
        if (clocked_) read_clock();
      }
      if (gated_) {
        clFlush(lane.queue);
        start = std::chrono::steady_clock::now();
        clSetUserEventStatus(gate, CL_COMPLETE);
      }
      if (batch != 0) wait(lane);
      std::for_each(events.data(), next_event, read_and_release);
    }
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    lane.nanoseconds = taken.count() / static_cast<double>(commands);
  }

  bool timed_;
  bool clocked_;
  bool gated_;
  cl_mem cell_ = nullptr;
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  cl_program program_ = nullptr;
  std::array<Lane, kMaxThreads> lanes_;
};

// getrusage would also count the parent's memory from before exec.
long peak_resident_kilobytes() {
  long kilobytes = 0;
  std::FILE* status = std::fopen("/proc/self/status", "r");
  if (status == nullptr) return 0;
  for (char line[256]; std::fgets(line, sizeof line, status) != nullptr;) {
    std::sscanf(line, "VmHWM: %ld", &kilobytes);
  }
  std::fclose(status);
  return kilobytes;
}

}  // namespace

int main(int argc, char** argv) {
  Launcher launcher(argc > 1 ? argv[1] : "", argc > 2 ? argv[2] : nullptr);
  unsigned threads = 0;
  std::size_t batch = 0;
  std::size_t commands = 0;
  while (std::scanf("%u %zu %zu", &threads, &batch, &commands) == 3) {
    const double nanoseconds = launcher.time(std::clamp(threads, 1U, kMaxThreads), batch, commands);
    std::printf("%.2f %ld\n", nanoseconds, peak_resident_kilobytes());
    std::fflush(stdout);
  }
}
