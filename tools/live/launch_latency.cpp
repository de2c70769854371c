#include "tools/live/launch_latency.h"

#include <algorithm>

#include "tools/trace/replay.h"
#include "tools/verdict/timing.h"

namespace clwitness::live {
namespace {

constexpr std::size_t kMaxLaunches = 100'000;

Nanoseconds median_of(std::vector<Nanoseconds>& times) {
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

class LaunchObserver : public TraceObserver {
 public:
  explicit LaunchObserver(const FileVerdict& file) : file_(file) {}

  void on_command(const Command& command) override {
    const bool idle = busy_until_ <= command.entered && command.wait_list.empty();
    busy_until_ = std::max(busy_until_, command.seen_done);
    if (!idle || command.shape->type != kNdRangeKernel || command.shape->name != "empty" ||
        !is_known(command.seen_done) || round_trips_.size() == kMaxLaunches) {
      return;
    }
    round_trips_.push_back(command.seen_done - command.entered);
    const auto at = timing_of(command, file_).at;
    if (is_known(at[kQueued]) && is_known(at[kStart])) delays_.push_back(at[kStart] - at[kQueued]);
  }

  std::optional<LaunchLatency> result() {
    if (round_trips_.empty()) return std::nullopt;
    return LaunchLatency{round_trips_.size(), median_of(round_trips_),
                         delays_.empty() ? std::nullopt : std::optional(median_of(delays_))};
  }

 private:
  const FileVerdict& file_;
  HostTime busy_until_ = kNoTime;
  std::vector<Nanoseconds> round_trips_;
  std::vector<Nanoseconds> delays_;
};

}  // namespace

std::optional<LaunchLatency> launch_latency(const FileVerdict& file) {
  LaunchObserver observer(file);
  replay_trace(file.info.path, observer);
  return observer.result();
}

}  // namespace clwitness::live
