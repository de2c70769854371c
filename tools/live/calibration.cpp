#include "tools/live/calibration.h"

#include <algorithm>
#include <chrono>
#include <limits>

#include "tools/live/session.h"

namespace clwitness::live {
namespace {

// Work is grown until it outlasts a launch by this much.
constexpr double kMeasurableNs = 4 * kMillisecond;
// No device needs more to get there. llvmpipe never does, because it cuts loops short.
constexpr std::uint32_t kMostWork = 1U << 24;
constexpr double kLeastNsPerIteration = 0.25;
constexpr double kLeastNsPerWorkItem = 0.002;

class Stopwatch {
 public:
  explicit Stopwatch(const LiveDevice& device) : session_(device) {
    session_.build_kernels();
    queue_ = session_.create_queue({});
  }

  // The best of a few, which leaves out compilation and most of the machine's other work.
  double launch_ns(std::uint32_t iterations, std::size_t work_items, std::size_t group) {
    using Clock = std::chrono::steady_clock;
    cl_kernel kernel = session_.kernel(iterations);
    double best = std::numeric_limits<double>::max();
    for (int attempt = 0; attempt < 4; ++attempt) {
      const Clock::time_point start = Clock::now();
      require(CLWITNESS_CL(clEnqueueNDRangeKernel)(queue_, kernel, 1, nullptr, &work_items, &group,
                                                   0, nullptr, nullptr),
              "launch a kernel");
      require(CLWITNESS_CL(clFinish)(queue_), "wait for a kernel");
      best = std::min(best, std::chrono::duration<double, std::nano>(Clock::now() - start).count());
    }
    return best;
  }

 private:
  Session session_;
  cl_command_queue queue_ = nullptr;
};

// The cost of one unit of work, given the time that any amount takes. A busy machine can make a
// small amount look slow, so a larger one has to be slow too.
template <typename Measure>
double unit_cost(std::uint32_t least, Measure measure) {
  const double base = measure(least);
  double previous = 0;
  for (std::uint32_t amount = least * 4;; amount *= previous < kMeasurableNs ? 4 : 2) {
    const double extra = std::max(measure(amount) - base, 0.0);
    const bool confirmed = previous >= kMeasurableNs && extra >= 1.5 * previous;
    if (confirmed || amount >= kMostWork) return extra / amount;
    previous = extra;
  }
}

}  // namespace

Speed measure_speed(const LiveDevice& device) {
  Stopwatch watch(device);
  const std::size_t group =
      std::min(device.max_work_group, device.max_local_size[0]) >= 64 ? 64 : 1;
  const double iteration = unit_cost(64, [&](std::uint32_t n) { return watch.launch_ns(n, 1, 1); });
  const double item = unit_cost(64, [&](std::uint32_t n) { return watch.launch_ns(1, n, group); });
  return {std::max(iteration, kLeastNsPerIteration), std::max(item, kLeastNsPerWorkItem)};
}

}  // namespace clwitness::live
