#include "tools/bench/measurement.h"

#include <algorithm>
#include <cmath>

#include "tools/base/distribution.h"
#include "tools/bench/loaded_launch.h"
#include "tools/live/driver/gate.h"
#include "tools/live/job.h"
#include "tools/os/system.h"
#include "tools/statistics/drift.h"

namespace clwitness::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, launch, error, typical, drift, driver, gated,
                                   output, most_items)

namespace {

using live::kMillisecond;

constexpr double kWarmUp = 30 * kMillisecond;
// Long against the noise of a wait, and short against a time slice lost to another process.
constexpr double kBatchTime = 5 * kMillisecond;
constexpr std::size_t kLargestBatch = 120;  // the gate holds only so long
constexpr double kLeastTime = 100 * kMillisecond;
constexpr double kUsualTime = 600 * kMillisecond;  // after which a useful error will do
constexpr double kMostTime = 3000 * kMillisecond;
constexpr std::size_t kFewestPairs = 5;
constexpr std::size_t kEnoughPairs = 15;
constexpr double kSmallError = 0.01;
constexpr double kUsefulError = 0.2;
constexpr double kSmallestError = 20;
// Other work on the machine only ever adds time, so the quickest batches of each kind are compared.
constexpr double kQuickShare = 0.1;

class Stopwatch {
 public:
  double elapsed() const { return static_cast<double>(os::host_clock_now() - start_); }

 private:
  std::uint64_t start_ = os::host_clock_now();
};

// Returns how many launches make a batch.
std::size_t warm_up(const LoadedLaunch& loaded) {
  double shortest = INFINITY;
  for (const Stopwatch all; std::isinf(shortest) || all.elapsed() < kWarmUp;) {
    const Stopwatch one;
    loaded.restore();
    loaded.launch();
    loaded.finish();
    shortest = std::min(shortest, one.elapsed());
  }
  const std::size_t most = kLargestBatch / std::max<std::size_t>(loaded.restore_count(), 1);
  return std::max<std::size_t>(std::min<double>(kBatchTime / shortest, most), 2);
}

struct Quantiles {
  double low;
  double low_error;  // the true one lies this near, 95 times in 100
  double median;
};

Quantiles quantiles_of(std::vector<double> times) {
  std::ranges::sort(times);
  const auto count = static_cast<double>(times.size());
  const auto at = [&](double share) {
    return times[std::ceil(std::clamp(share, 0.0, 1.0) * (count - 1))];
  };
  const double reach = 1.96 * std::sqrt(kQuickShare * (1 - kQuickShare) / count);
  const double low = at(kQuickShare);
  return {low, std::max(at(kQuickShare + reach) - low, low - at(kQuickShare - reach)), at(0.5)};
}

// False if the gate did not hold.
bool time_launches(const LoadedLaunch& loaded, live::Gate& gate, std::size_t batch,
                   Measurement& result) {
  // Both batches restore the inputs as often, so that costs nothing in their difference.
  const auto enqueue = [&](std::size_t launches) {
    for (std::size_t left = batch; left > 0; --left) {
      loaded.restore();
      if (left <= launches) loaded.launch();
    }
  };
  const std::size_t few = (batch + 5) / 6;
  const auto more = static_cast<double>(batch - few);
  std::vector<double> short_times;
  std::vector<double> long_times;
  const auto estimate = [&] {
    const Quantiles shorter = quantiles_of(short_times);
    const Quantiles longer = quantiles_of(long_times);
    result.launch = std::max(longer.low - shorter.low, 0.0) / more;
    result.error = std::hypot(longer.low_error, shorter.low_error) / more;
    result.typical = (longer.median - shorter.median) / more;
  };
  std::size_t misses = 0;
  for (const Stopwatch watch;;) {
    const std::optional<double> shorter = gate.time([&] { enqueue(few); });
    const std::optional<double> longer = gate.time([&] { enqueue(batch); });
    if (!shorter || !longer) {
      if (++misses > kFewestPairs + long_times.size()) return false;
      continue;
    }
    short_times.push_back(*shorter);
    long_times.push_back(*longer);
    const double elapsed = watch.elapsed();
    const bool enough = long_times.size() % kEnoughPairs == 0 && elapsed > kLeastTime;
    if (!enough && (long_times.size() < kFewestPairs || elapsed < kUsualTime)) continue;
    estimate();
    const double goal = elapsed < kUsualTime ? kSmallError : kUsefulError;
    if (result.error <= std::max(goal * result.launch, kSmallestError) || elapsed > kMostTime)
      break;
  }
  result.drift = find_drift({&long_times, 1}).value_or(1);
  result.gated = gate.kind() == live::Gate::Kind::kKernel;
  return true;
}

std::vector<double> driver_duration(const LoadedLaunch& loaded, std::size_t batch) {
  std::vector<cl_event> events(batch - 1);
  for (cl_event& event : events) {
    loaded.restore();
    loaded.launch(&event);
  }
  loaded.finish();
  Distribution durations;
  try {
    for (cl_event event : events) {
      const cl_ulong start = live::read_counter(event, CL_PROFILING_COMMAND_START);
      durations.add(
          static_cast<std::int64_t>(live::read_counter(event, CL_PROFILING_COMMAND_END) - start));
    }
  } catch (const std::runtime_error&) {
    return {};
  }
  return {static_cast<double>(durations.median())};
}

std::uint64_t largest_work_group(cl_kernel kernel, cl_device_id device) {
  const auto query = CLWITNESS_CL(clGetKernelWorkGroupInfo);
  std::size_t most = 0;
  std::size_t fixed[3] = {};
  query(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, nullptr);
  query(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof fixed, fixed, nullptr);
  return fixed[0] != 0 ? 0 : most;
}

Measurement measure_here(live::Session& session, const std::string& file, const Sizes& local,
                         Output worst_to_time) {
  const Capture capture = read_capture(file);
  LoadedLaunch loaded(capture, session, local);
  Measurement result = {.output = loaded.run_from_capture(),
                        .most_items = largest_work_group(loaded.kernel(), session.handle())};
  if (result.output > worst_to_time) return result;

  loaded.prepare_to_repeat();
  const std::size_t batch = warm_up(loaded);
  for (const live::HandshakeSetup& setup : {session.device().handshake, live::HandshakeSetup()}) {
    live::Gate gate(session, setup);
    if (time_launches(loaded, gate, batch, result)) break;
  }
  result.driver = driver_duration(loaded, batch);
  // A race may show only now and then, and inputs that were not restored show only here.
  result.output = std::max(result.output, loaded.output());
  return result;
}

const live::Job<measure_here> kMeasure("bench");

}  // namespace

live::JobResult<Measurement> measure(live::Runner& runner, const live::LiveDevice& device,
                                     live::Nanoseconds planned, const std::string& file,
                                     const Sizes& local, Output worst_to_time) {
  return kMeasure(runner, device, planned, file, local, worst_to_time);
}

}  // namespace clwitness::bench
