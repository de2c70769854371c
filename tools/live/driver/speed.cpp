#include "tools/live/driver/speed.h"

#include <algorithm>
#include <chrono>

namespace clwitness::live {
namespace {

// Work is grown until it outlasts a launch by this much.
constexpr double kMeasurableNs = 4 * kMillisecond;
// No device needs more to get there. llvmpipe never does, because it cuts loops short.
constexpr std::uint32_t kMostWork = 1U << 24;
constexpr double kLeastNsPerIteration = 0.25;
constexpr double kLeastNsPerWorkItem = 0.002;
constexpr std::uint32_t kLeastWork = 64;

}  // namespace

double run_alone(Session& session, cl_kernel kernel, std::size_t work_items, std::size_t group) {
  using Clock = std::chrono::steady_clock;
  cl_command_queue queue = session.queue();
  const Clock::time_point start = Clock::now();
  launch_untimed(queue, kernel, work_items, group);
  finish(queue);
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

// A busy machine can make a small amount look slow, so a larger one has to be slow too.
double unit_cost(const std::function<double(std::uint32_t amount)>& time_of) {
  // This leaves out compilation and most of the machine's other work.
  const auto best_time = [&](std::uint32_t amount) {
    return std::min({time_of(amount), time_of(amount), time_of(amount), time_of(amount)});
  };
  const double base = best_time(kLeastWork);
  double previous = 0;
  for (std::uint32_t amount = kLeastWork * 4;; amount *= previous < kMeasurableNs ? 4 : 2) {
    const double extra = std::max(best_time(amount) - base, 0.0);
    const bool confirmed = previous >= kMeasurableNs && extra >= 1.5 * previous;
    if (confirmed || amount >= kMostWork) return extra / amount;
    previous = extra;
  }
}

double iteration_time(Session& session) {
  return std::max(unit_cost([&](std::uint32_t n) { return run_alone(session, session.kernel(n)); }),
                  kLeastNsPerIteration);
}

Speed measure_speed(Session& session) {
  const LiveDevice& device = session.device();
  const std::size_t group =
      std::min(device.max_work_group, device.max_local_size[0]) >= kLeastWork ? kLeastWork : 1;
  const double iteration = iteration_time(session);
  const double item =
      unit_cost([&](std::uint32_t n) { return run_alone(session, session.kernel(1), n, group); });
  return {iteration, std::max(item, kLeastNsPerWorkItem)};
}

}  // namespace clwitness::live
