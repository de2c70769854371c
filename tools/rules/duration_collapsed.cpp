#include "tools/rules/duration_collapsed.h"

#include <fmt/core.h>

#include <numeric>
#include <set>

#include "tools/base/text.h"
#include "tools/rules/terms.h"

namespace clwitness {
namespace {

// No kernel runs this briefly.
constexpr std::int64_t kNoTimeAtAll = 100;
// The least that launching one costs.
constexpr std::int64_t kShortestKernel = 1000;
// Fewer equal durations can be chance.
constexpr std::uint64_t kManyEqual = 16;

// The launches of one kernel at one work size.
struct Series {
  const CommandKind* kind = nullptr;
  std::uint64_t timed = 0;
  std::uint64_t timeless = 0;
  std::uint64_t zeros = 0;
  std::int64_t shortest = INT64_MAX;
  std::int64_t longest = 0;
  bool windows_leave_room = true;  // for ten times the duration, on every launch
  std::set<std::int64_t> delays;   // from SUBMIT to START, in ticks, while durations are equal

  bool takes_no_time(std::int64_t tick) const {
    // A function on the host can return within nanoseconds.
    if (kind->type == kNativeKernel) return false;
    if (tick <= kNoTimeAtAll) return zeros >= 3 || (timeless >= 3 && 4 * timeless >= 3 * timed);
    // On a coarser clock a short kernel often reads 0, but not for as long as eight ticks last.
    return timeless == timed && timed > 5 &&
           static_cast<std::int64_t>(timed) * kShortestKernel >= 8 * tick;
  }

  // A simulator is as steady in everything, and a coarse clock hides small differences.
  bool is_constant(std::int64_t tick) const {
    return shortest == longest && tick <= longest / 200 && delays.size() == kManyEqual &&
           windows_leave_room;
  }
};

class CollapseFinder {
 public:
  explicit CollapseFinder(const Timings& timings)
      : timings_(timings),
        table_(timings.table()),
        series_(table_.variants.size()),
        grids_(table_.info.devices.size()) {
    timings.for_each_by_queue([&](CommandId id, const Timing& timing) {
      if (is_tested(timing)) add(id, timing);
      busy_until_ = std::max(busy_until_, timing.window.end);
    });
  }

  std::vector<Finding> findings() const {
    std::map<std::size_t, Finding> by_device;
    const auto suspected = [&](const Series& series) {
      return series.timed > 0 &&
             (series.takes_no_time(tick_of(series)) || series.is_constant(tick_of(series)));
    };
    if (std::ranges::none_of(series_, suspected)) return {};
    for (CommandId id = 0; id < table_.commands.size; ++id) {
      const Timing timing = timings_.of(id);
      const Series& series = series_[timing.shape->variant];
      if (!is_tested(timing) || !suspected(series)) continue;
      if (timing.duration > kNoTimeAtAll && series.shortest != series.longest) continue;
      const auto [entry, is_new] = by_device.try_emplace(series.kind->device);
      if (is_new) entry->second = finding_of(kDurationCollapsed);
      accuse(entry->second, id, timing);
    }
    std::vector<Finding> found;
    for (auto& [device, finding] : by_device) {
      finding.message = fmt::format(
          "The durations of {} look too short: {}", counted(finding.count, "kernel"),
          *finding.witness.device_ns <= kNoTimeAtAll
              ? "they are 0 or next to it, on a timer that could measure them."
              : "they are all exactly the same, and explain little of the host's wait.");
      found.push_back(std::move(finding));
    }
    return found;
  }

 private:
  // What divides all differences between a device's readings. It shows a coarse clock in the
  // shortest run.
  struct Grid {
    std::optional<DeviceTime> origin;
    std::int64_t step = 0;
  };

  static bool is_tested(const Timing& timing) {
    return timing.has_duration() && timing.basis != Timing::Basis::kIsolated &&
           timing.shape->command_class == CommandClass::kKernel &&
           std::ranges::count(timing.shape->global_size, 0) == 0;
  }

  std::int64_t tick_of(const Series& series) const {
    const std::int64_t step = grids_[series.kind->device].step;
    if (step == 0) return INT32_MAX;
    return std::max(timings_.tick_of(*series.kind), std::min<std::int64_t>(step, INT32_MAX));
  }

  void add(CommandId id, const Timing& timing) {
    const CommandKind& kind = *timing.shape->kind;
    const auto& counter = table_.commands.counter;
    if (Grid& grid = grids_[kind.device]; grid.step != 1) {
      if (!grid.origin) grid.origin = counter[kStart][id];
      grid.step = std::gcd(grid.step, timings_.span(kind, *grid.origin, counter[kEnd][id]));
    }
    Series& series = series_[timing.shape->variant];
    series.kind = &kind;
    ++series.timed;
    series.timeless += timing.duration <= kNoTimeAtAll;
    series.zeros += timing.duration == 0;
    series.shortest = std::min(series.shortest, timing.duration);
    series.longest = std::max(series.longest, timing.duration);
    if (series.shortest != series.longest) return;
    series.windows_leave_room &=
        timing.window.known() && timing.window.length() / 10 >= timing.duration;
    // Behind any other command, the delay varies on any driver. Of two calls that overlap, either
    // may be the first on the queue.
    const CommandColumns& commands = table_.commands;
    const CommandId next = commands.next_on_queue[id];
    const bool idle = busy_until_ <= commands.entered[id] &&
                      (next == kNoCommand || commands.entered[next] >= commands.returned[id]);
    const bool in_gap = commands.gaps_before[id] % 2 == 1;
    if (idle && !in_gap && !commands.has_wait_list[id] && series.delays.size() < kManyEqual) {
      series.delays.insert(timings_.span(kind, counter[kSubmit][id], counter[kStart][id]) /
                           (4 * std::max<std::int64_t>(timings_.tick_of(kind), 1)));
    }
  }

  void accuse(Finding& finding, CommandId id, const Timing& timing) const {
    const CommandKind& kind = *timing.shape->kind;
    cover_duration(finding, kind, id);
    // The first may have waited for a compiler.
    if (finding.count > 2) return;

    const auto stamp = [&](Counter counter) {
      return witness_stamp({table_.commands.counter[counter][id], timing.window.begin,
                            timing.window.end, id, &kind, table_.commands.thread[id], counter});
    };
    const UnexplainedWait wait{stamp(kStart), stamp(kEnd),
                               timing.window.known() ? timing.window.length() : 0};
    finding.witness = {.argument = fmt::format("Command {} reports {} from START to END.", id,
                                               duration_text(timing.duration)),
                       .stamps = {wait.start, wait.end},
                       .device_ns = timing.duration,
                       .contradiction = wait};
    if (wait.waited_ns == 0) return;
    finding.witness.argument +=
        fmt::format(" The host saw it complete after {}.", duration_text(wait.waited_ns));
  }

  const Timings& timings_;
  const Table& table_;
  std::vector<Series> series_;  // by variant
  std::vector<Grid> grids_;     // by device
  HostTime busy_until_ = kNoTime;
};

}  // namespace

std::vector<Finding> find_collapsed_durations(const Timings& timings) {
  return CollapseFinder(timings).findings();
}

const RulePage kDurationCollapsed = {
    .id = "duration-collapsed",
    .level = Level::kSuspect,
    .summary = "Commands report no time, always the same, or too little for known work.",
    .specification = "START and END are the moments when a kernel starts and finishes executing.",
    .proof =
        "A duration that is too short stays inside its host window, so this is no proof. The rule "
        "fires on durations of 0 on a timer that could measure them, and on durations that are "
        "equal to the nanosecond, and a tenth of the host's wait, while the launch delay varies. "
        "Where no handshake works, it also fires if a calibration's known work leaves time "
        "unexplained in step with its length. Other unexplained time accuses nobody.",
    .consequence = "Throughput figures come out far too high, and a slow kernel escapes notice.",
    .remedy =
        "Run with --serialize to time the kernels on the host, or with --repair to give the "
        "program those times.",
    .example = "Twenty kernels report 0 ns each, and the host waits 5 ms for every one."};

}  // namespace clwitness
