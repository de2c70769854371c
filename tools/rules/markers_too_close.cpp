#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tools/rules/rule.h"

namespace clwitness {
namespace {

class MarkersTooClose : public Rule {
 public:
  using Rule::Rule;

  void remember(const CheckedCommand& checked) override {
    const Shape& shape = checked.shape();
    if (!shape.queue.in_order || !facts_.commands_comparable()) return;
    Between& between = between_[shape.queue.id];
    if (!checked.is_sync()) return add_work(between, checked);

    const bool believed = checked.usable(kEnd) && (shape.type == kMarker || shape.type == kBarrier);
    if (believed && between.opening && between.domain == checked.clock.index &&
        !raced(between.work_returned, checked)) {
      compare(between, checked);
    }
    between.opening.reset();
    between.work = 0;
    // Work may overtake a marker that waits for another queue.
    if (!believed || checked.command.has_wait_list) return;
    between.opening = checked.times.stamp(kEnd);
    between.domain = checked.clock.index;
    between.opening_returned = checked.command.returned;
  }

  void finish(const RunEnd& /*end*/) override {
    const bool habit = close_pairs_ >= kHabit && 2 * close_pairs_ >= pairs_;
    if (!habit && largest_shortfall_ < kConvincingShortfall) evidence = {};
  }

  void describe(Finding& finding) const override {
    finding.message = fmt::format(
        "Markers lie closer together than the work between them: {} ended after work that was "
        "enqueued later.",
        commands_text(finding));
  }

 private:
  static constexpr std::int64_t kLeastShortfall = 5'000;
  static constexpr std::int64_t kConvincingShortfall = 100'000;
  static constexpr std::uint64_t kHabit = 3;

  // From one marker of a queue to the next.
  struct Between {
    std::optional<Stamp> opening;
    std::size_t domain = 0;
    std::int64_t work = 0;
    CommandType work_type = 0;  // of the bulk of it
    std::optional<DeviceTime> busy_until;
    HostTime opening_returned = kNoTime;
    HostTime work_returned = kNoTime;
  };

  // Of two enqueue calls that overlapped, either may have reached the queue first.
  static bool raced(HostTime earlier_returned, const CheckedCommand& later) {
    return is_known(later.command.entered) && earlier_returned > later.command.entered;
  }

  // Only the part that overlaps no earlier work counts, since the marker may have waited for that.
  static void add_work(Between& between, const CheckedCommand& checked) {
    if (!checked.duration_holds()) return;
    const ClockModel& clock = checked.clock.model;
    const DeviceTime end = checked.times.values[kEnd];
    std::int64_t alone = clock.span(checked.times.values[kStart], end);
    if (between.busy_until) alone = std::min(alone, clock.span(*between.busy_until, end));
    if (alone < 0) return;
    between.busy_until = end;
    if (between.opening && alone > clock.resolution() &&
        !raced(between.opening_returned, checked)) {
      if (alone > between.work) between.work_type = checked.shape().type;
      between.work_returned = checked.command.returned;
      between.work = std::min(between.work + alone, std::int64_t{1} << 60);
    }
  }

  void compare(const Between& between, const CheckedCommand& closing) {
    if (between.work < kLeastShortfall) return;
    const ClockModel& clock = closing.clock.model;
    const Stamp& first = *between.opening;
    const Stamp second = closing.times.stamp(kEnd);
    const std::int64_t shortfall =
        between.work - std::max<std::int64_t>(clock.span(first.value, second.value), 0);
    ++pairs_;
    if (shortfall < std::max(between.work / 2, kLeastShortfall) ||
        shortfall - 2 * clock.tick() <= clock.disturbance(first, second) ||
        closing.clock.jumped(first.earliest, second.latest)) {
      return;
    }
    ++close_pairs_;
    largest_shortfall_ = std::max(largest_shortfall_, shortfall);
    evidence
        .add(first.command, *first.kind,
             {.counters = kDurationCounters, .awaited = between.work_type})
        .offer(shortfall, [&] {
          return CloseMarkers{witness_stamp(first), witness_stamp(second), between.work};
        });
  }

  std::map<std::uint32_t, Between> between_;  // by queue
  std::uint64_t pairs_ = 0;
  std::uint64_t close_pairs_ = 0;
  std::int64_t largest_shortfall_ = 0;
};

}  // namespace

extern const RuleEntry kMarkersTooClose = rule_entry<MarkersTooClose>({
    .id = "markers-too-close",
    .level = Level::kSuspect,
    .summary = "Two markers lie closer together than the work between them.",
    .specification = "On an in-order queue, a command runs after those enqueued before it.",
    .proof = "The ENDs of two markers or barriers on an in-order queue are less than half as far "
             "apart as the work between them lasted. That happened by over 0.1 ms, or by over 5 us "
             "on most pairs. It is no proof, since a queue need only appear to run in order. Work "
             "that overlaps earlier work is not counted.",
    .consequence = "Many programs time a library call by a marker before and after it. They get "
                   "next to nothing.",
    .remedy = "Time the kernel's or the transfer's own event, not markers or barriers around it.",
    .section = "Out-of-order Execution of Kernels and Memory Object Commands",
    .inference = "A marker's END comes before the work that is enqueued after it.",
    .example = "Markers before and after a kernel of 517 us have the same END.",
});

}  // namespace clwitness
