// speeds PATTERN [events]: launches one kernel, at one size, whose work follows a pattern. Quick
// and slow launches are made from different lines, and the patterns that change have a region for
// each. It prints the launches and the turns of all their loops. With "events" it takes an event
// for each launch, and also prints the driver's total in nanoseconds.

#include <string_view>
#include <vector>

#include "include/clwitness.h"
#include "tests/programs/session.h"

namespace {

constexpr cl_uint kQuickTurns = 2000;

class Loop {
 public:
  explicit Loop(bool takes_events) : takes_events_(takes_events) {
    const char* source =
        "kernel void turn(global uint* cells, uint turns) {"
        "  uint x = cells[0]; while (turns--) x = x * x + 1; cells[0] = x; }";
    cl_program program = clCreateProgramWithSource(session_.context, 1, &source, nullptr, nullptr);
    require(clBuildProgram(program, 1, &session_.device, "", nullptr, nullptr), "clBuildProgram");
    kernel_ = clCreateKernel(program, "turn", nullptr);
    require(clSetKernelArg(kernel_, 0, sizeof(cl_mem), &session_.buffer), "clSetKernelArg");
    queue_ = session_.new_queue(takes_events ? CL_QUEUE_PROFILING_ENABLE : 0);
  }

  void quick(int count) {
    for (int i = 0; i < count; ++i) {
      launched(clEnqueueTask(queue_, kernel_, 0, nullptr, prepare(kQuickTurns)));
    }
  }
  void slow(int count, cl_uint turns) {
    for (int i = 0; i < count; ++i) {
      launched(clEnqueueTask(queue_, kernel_, 0, nullptr, prepare(turns)));
    }
  }
  void print() const { std::printf("%lu %lu %lu\n", launches_, turns_, driver_total_); }

 private:
  cl_event* prepare(cl_uint turns) {
    require(clSetKernelArg(kernel_, 1, sizeof turns, &turns), "clSetKernelArg");
    turns_ += turns;
    return takes_events_ ? &events_.emplace_back() : nullptr;
  }

  void launched(cl_int result) {
    constexpr int kBatch = 20;
    require(result, "clEnqueueTask");
    if (++launches_ % kBatch != 0) return;
    require(clFinish(queue_), "clFinish");
    for (cl_event event : events_) {
      driver_total_ +=
          counter(event, CL_PROFILING_COMMAND_END) - counter(event, CL_PROFILING_COMMAND_START);
      clReleaseEvent(event);
    }
    events_.clear();
  }

  static cl_ulong counter(cl_event event, cl_profiling_info name) {
    cl_ulong value = 0;
    require(clGetEventProfilingInfo(event, name, sizeof value, &value, nullptr), "a query");
    return value;
  }

  const Session session_;
  const bool takes_events_;
  cl_kernel kernel_ = nullptr;
  cl_command_queue queue_ = nullptr;
  std::vector<cl_event> events_;
  unsigned long launches_ = 0;
  unsigned long turns_ = 0;
  unsigned long driver_total_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  const std::string_view pattern = argc > 1 ? argv[1] : "";
  Loop loop(argc > 2);
  const auto quick_phase = [&](int count) {
    const clwitness::Region region("quick");
    loop.quick(count);
  };
  const auto slow_phase = [&](int count) {
    const clwitness::Region region("slow");
    loop.slow(count, 2'000'000);
  };
  if (pattern == "short") loop.quick(200);
  if (pattern == "steady") loop.quick(30'000);
  for (int i = 0; pattern == "periodic" && i < 300; ++i) {
    loop.slow(1, 1'000'000);
    loop.quick(99);
  }
  for (int i = 0; pattern == "bursty" && i < 4; ++i) {
    quick_phase(7500);
    slow_phase(60);
  }
  if (pattern == "speedup") slow_phase(200);
  if (pattern == "speedup" || pattern == "slowdown") quick_phase(30'000);
  if (pattern == "slowdown") slow_phase(200);
  loop.print();
}
