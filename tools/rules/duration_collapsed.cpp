#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tools/base/text.h"
#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kDurationCollapsed;

namespace {

// A long wait for a short kernel has many honest causes: launch cost, compilation, a late wait, a
// loaded machine. Each test below rules out some of them.
class DurationCollapsed : public Rule {
 public:
  using Rule::Rule;

  void remember(const Subject& subject) override {
    const Command& command = subject.command;
    const bool alone = is_known(command.entered) && command.entered >= busy_until_;
    const HostTime done = is_known(command.implied_done) ? command.implied_done : command.entered;
    if (command.outcome != Outcome::kFailed) busy_until_ = std::max(busy_until_, done);
    // In a table, only the next row shows that nothing else was enqueued before the wait.
    if (case_.from_table && alone) weigh(INT64_MAX);

    lone_.reset();
    if (alone && !command.has_wait_list && subject.times.has_duration() &&
        is_known(command.seen_done)) {
      lone_ = subject.times;
      lone_is_kernel_ = subject.shape().command_class == CommandClass::kKernel;
      lone_size_ = 1;
      for (const std::uint64_t size : subject.shape().global_size) lone_size_ *= size;
    }
  }

  void on_call(const Call& call) override {
    // The driver may free a buffer, or call the program back, before it lets the wait end.
    if (lone_ && call.kind == Call::Kind::kOther && call.entered <= lone_->done) lone_.reset();
    const bool waits = call.kind == Call::Kind::kFinish || call.kind == Call::Kind::kWait;
    if (lone_ && waits && call.result == 0 && call.entered <= lone_->done &&
        lone_->done - call.returned < kLongWait / 2) {
      weigh(call.returned - call.entered);
    }
  }

  void conclude(Conclusions& conclusions) override {
    if (case_.from_table) weigh(INT64_MAX);
    Tally tally;
    for (const auto& [key, kernel] : kernels_) {
      if (reports_no_time(kernel) || reports_too_little(kernel)) tally.merge(kernel.tally);
    }
    if (tally.count == 0) return;
    conclusions.add(
        kDurationCollapsed.page, tally,
        fmt::format("The driver reports almost no time for {}, although the host waited "
                    "long for each of them alone.",
                    counted(tally.count, "warm kernel")));
  }

 private:
  static constexpr std::int64_t kLongWait = 2'000'000;
  // Longer than the scheduler keeps a woken thread waiting, time after time.
  static constexpr std::int64_t kVeryLongWait = 8'000'000;
  static constexpr std::int64_t kNoTimeAtAll = 100;
  static constexpr std::int64_t kShortfall = 8;
  static constexpr std::uint64_t kColdLaunches = 1;
  static constexpr std::size_t kMaxKernels = 1024;

  struct KernelWaits {
    std::uint64_t launches = 0;
    std::uint64_t timeless = 0;     // long waits with a duration of next to nothing
    std::uint64_t unexplained = 0;  // long waits that went on well after END
    std::int64_t shortest_tail = INT64_MAX;
    double tail_sum = 0;
    double duration_sum = 0;
    Tally tally;

    std::uint64_t warm() const { return launches - std::min(launches, kColdLaunches); }
  };

  void weigh(std::int64_t waited) {
    if (!lone_) return;
    const CommandTimes times = *std::exchange(lone_, std::nullopt);
    const std::int64_t window = times.done - std::max(times.entered, times.returned);
    waited = std::min(waited, window);
    const std::int64_t duration = clock_.span(times.values[kStart], times.values[kEnd]);
    const std::int64_t tail =
        std::min(waited, window - clock_.span(times.pin().value, times.last().value));
    prompt_wakes_ += tail < kLongWait / 10 ? 1 : 0;
    ++wakes_;

    const std::pair key(times.label, lone_size_);
    if (!lone_is_kernel_ || (kernels_.size() >= kMaxKernels && !kernels_.contains(key))) return;
    KernelWaits& kernel = kernels_[key];
    if (++kernel.launches <= kColdLaunches || waited < kLongWait || duration > waited / kShortfall)
      return;
    if (case_.hindsight.course.jump_between(times.entered, times.done) != nullptr ||
        clock_.system_clocks().allowance(times.entered, times.done) > waited / kShortfall) {
      return;
    }

    if (duration <= kNoTimeAtAll) ++kernel.timeless;
    if (tail >= kLongWait && duration <= tail / kShortfall) {
      ++kernel.unexplained;
      kernel.shortest_tail = std::min(kernel.shortest_tail, tail);
      kernel.tail_sum += static_cast<double>(tail);
      kernel.duration_sum += static_cast<double>(duration);
    }
    kernel.tally.add(times.id, *times.label, bit(kStart) | bit(kEnd));
    kernel.tally.offer(waited, [&] {
      return Witness{
          .argument =
              fmt::format("Command {} reports {} from START to END; the host "
                          "waited {} for it alone.",
                          times.id, exact_duration_text(duration), exact_duration_text(waited)),
          .stamps = {witness_stamp(times.stamp(kStart)), witness_stamp(times.stamp(kEnd))},
          .device_ns = times.duration()};
    });
  }

  // No load makes a kernel take no time on a fine clock.
  bool reports_no_time(const KernelWaits& kernel) const {
    const std::int64_t step = std::max<std::int64_t>(
        std::min<std::uint64_t>(case_.resolution(), INT64_MAX), case_.gauge.observed().last);
    return kernel.timeless >= 4 && 4 * kernel.timeless >= 3 * kernel.warm() && step <= 1000 &&
           (case_.resolution() > 0 || clock_.tolerance() <= 1000);
  }

  // A table cannot tell a long wait from a late one.
  bool reports_too_little(const KernelWaits& kernel) const {
    if (case_.from_table || kernel.unexplained < 6 || kernel.unexplained < kernel.warm())
      return false;
    if (kernel.shortest_tail < kShortfall * clock_.tolerance()) return false;
    // The host wakes promptly after other commands, so the machine is not to blame.
    if (kernel.shortest_tail >= 2 * kLongWait && prompt_wakes_ >= 8 &&
        4 * prompt_wakes_ >= wakes_ - kernel.launches) {
      return true;
    }
    // Or the waits are longer and steadier than load would make them.
    const double mean_tail = kernel.tail_sum / static_cast<double>(kernel.unexplained);
    return kernel.shortest_tail >= kVeryLongWait &&
           mean_tail <= 1.5 * static_cast<double>(kernel.shortest_tail);
  }

  HostTime busy_until_ = kNoTime;
  // The latest command, if the device had no other work when it was enqueued.
  std::optional<CommandTimes> lone_;
  bool lone_is_kernel_ = false;
  std::uint64_t lone_size_ = 0;
  std::uint64_t wakes_ = 0;
  std::uint64_t prompt_wakes_ = 0;
  std::map<std::pair<const Label*, std::uint64_t>, KernelWaits> kernels_;
};

}  // namespace

const RuleEntry kDurationCollapsed = {
    {"duration-collapsed", Level::kSuspect,
     "Kernels report far less time than the host waits for them.",
     "START and END are the moments when a kernel starts and finishes executing.",
     "After its first launch, a kernel that was the device's only work again and again reported no "
     "time at all for a wait of over 2 ms, or under an eighth of a wait that went on 8 ms past its "
     "END (4 ms, if the host wakes promptly after other commands). This is no proof: a duration "
     "that is too short stays inside its host window. "
     "Launch cost, first-use compilation, late waits, and waits in which a buffer is freed or the "
     "program is called back pass. In an imported table, which cannot "
     "show when the wait began, only durations of next to nothing count.",
     "Throughput figures come out far too high, and a slow kernel escapes notice.",
     "Use the host's bound: from the enqueue call to the return of the wait, with nothing else in "
     "the queue. clwitness probe tests kernels of graded length."},
    Stage::kTiming,
    make_rule<DurationCollapsed>};

}  // namespace clwitness
