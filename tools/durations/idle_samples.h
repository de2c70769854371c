#pragma once

#include <optional>
#include <vector>

#include "tools/durations/busy_stretch.h"
#include "tools/durations/host_waits.h"

namespace clwitness::durations {

// No kernel runs this briefly on a clock that could tell.
inline constexpr std::int64_t kNoTimeAtAll = 100;

// A warm kernel, and the time on either side of it in which by the counters its queue stood idle,
// although it had work and the host was not known to be late.
struct IdleSample {
  Launch launch;
  // Each is absent when something else may account for it.
  std::optional<std::int64_t> before;
  std::optional<std::int64_t> after;
  // From the later of SUBMIT and the END before it, to START.
  std::optional<std::int64_t> start_delay;
  bool follows_command = false;   // else `before` began on the host
  bool precedes_command = false;  // else `after` ended on the host
  // `after` lies inside a wait of the host, and no other queue can have used it.
  bool watched = false;
  // The host spent most of the window elsewhere, so a short idle time says little.
  bool host_late = false;

  std::int64_t idle() const { return before.value_or(0) + after.value_or(0); }
};

// What is kept of one series of kernels.
struct SeriesSamples {
  static constexpr std::size_t kRandom = 96;
  static constexpr std::size_t kShortest = 64;

  const Series* series = nullptr;
  std::uint64_t timed = 0;
  std::int64_t least_duration = INT64_MAX;
  std::int64_t most_duration = 0;
  std::vector<CommandId> commands;  // the first that were timed

  std::uint64_t timeless = 0;  // of at most kNoTimeAtAll
  std::uint64_t excused = 0;   // lone launches, in whose wait the driver had other things to do
  Launch latest_timeless;

  std::uint64_t warm = 0;
  std::vector<IdleSample> random;
  std::vector<IdleSample> shortest;  // a heap, the longest on top
};

// Samples the idle time around the kernels of one trace, in bounded memory.
class IdleSampler {
 public:
  // Every timed kernel.
  void count(const Launch& launch);
  void add(const BusyStretch& stretch, bool ended, const HostWaits& waits);

  const std::vector<SeriesSamples>& series() const { return series_; }

 private:
  std::vector<SeriesSamples> series_;
  std::size_t kept_commands_ = 0;
  std::size_t kept_samples_ = 0;
};

}  // namespace clwitness::durations
