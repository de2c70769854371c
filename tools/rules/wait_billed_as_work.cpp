#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tools/rules/rule.h"

namespace clwitness {
namespace {

class WaitBilledAsWork : public Rule {
 public:
  using Rule::Rule;

  void remember(const CheckedCommand& checked) override {
    const Shape& shape = checked.shape();
    const CommandTimes& times = checked.times;
    if (!shape.queue.in_order || !facts_.commands_comparable()) return;
    Chain& chain = chains_[shape.queue.id];
    // Overlap across a barrier, or with what a command waits for, is no mere suspicion.
    if (shape.type == kBarrier) return close(chain);
    if (!times.has_duration() || checked.is_sync()) return;

    if (device_gap(chain.end, times.values[kStart]) >= 0 || chain.members.size() == kLongestChain ||
        chain.clock != &checked.clock) {
      close(chain);
    }
    if (chain.members.empty() || device_gap(chain.end, times.values[kEnd]) > 0) {
      chain.end = times.values[kEnd];
    }
    chain.clock = &checked.clock;
    chain.members.push_back({times, !checked.command.has_wait_list});
  }

  void finish(const RunEnd& /*end*/) override {
    for (auto& [queue, chain] : chains_) close(chain);
    if (largest_excess_ < kConvincingExcess && billed_ < kConvincingCount) evidence = {};
  }

  void describe(Finding& finding) const override {
    finding.message = fmt::format(
        "The durations of {} seem to include waiting: they start when they are submitted, and "
        "overlap other work on an in-order queue.",
        commands_text(finding));
  }

 private:
  static constexpr std::size_t kLongestChain = 256;
  static constexpr std::int64_t kLeastExcess = 100'000;
  static constexpr std::int64_t kConvincingExcess = 1'000'000;
  static constexpr std::uint64_t kConvincingCount = 3;
  static constexpr std::int64_t kPromptStart = 20'000;

  struct Member {
    CommandTimes times;
    bool may_be_blamed;
  };
  // Consecutive commands of a queue, each of which starts before an earlier one has ended.
  struct Chain {
    std::vector<Member> members;
    DeviceTime end = 0;
    const RunningClock* clock = nullptr;
  };

  void close(Chain& chain) {
    if (chain.members.size() > 1) judge(chain);
    chain.members.clear();
  }

  static std::int64_t duration_of(const CommandTimes& times, const ClockModel& clock) {
    return std::min(clock.span(times.values[kStart], times.values[kEnd]), std::int64_t{1} << 52);
  }

  void judge(const Chain& chain) {
    const ClockModel& clock = chain.clock->model;
    std::int64_t total = 0;
    std::int64_t extent = 0;
    HostTime from = INT64_MAX;
    HostTime to = kNoTime;
    for (const auto& [times, may_be_blamed] : chain.members) {
      total += duration_of(times, clock);
      extent = std::max(extent, clock.span(times.values[kStart], chain.end));
      from = std::min(from, times.entered);
      to = std::max(to, is_known(times.done) ? times.done : INT64_MAX);
    }
    const bool host_saw = is_known(from) && to != INT64_MAX;
    const std::int64_t around = host_saw ? to - from : extent;
    if (total - around < kLeastExcess || total < extent + extent / 2) return;
    const HostTime until = host_saw ? to : kNoTime;
    if (chain.clock->jumped(from, until)) return;
    const std::int64_t blur = clock.tick() + clock.system_clocks().allowance(from, until);
    if ((total - around) / std::ssize(chain.members) < blur) return;

    for (std::size_t i = 0; i < chain.members.size(); ++i) {
      const CommandTimes* rival = overlapped_by(chain, i);
      if (rival == nullptr) continue;
      const CommandTimes& times = chain.members[i].times;
      ++billed_;
      largest_excess_ = std::max(largest_excess_, total - around);
      evidence.add(times.id, *times.kind, {.counters = kDurationCounters})
          .offer(total - around, [&] {
            return OverlappingWork{
                {witness_stamp(times.stamp(kStart)), witness_stamp(times.stamp(kEnd)),
                 witness_stamp(rival->stamp(kStart)), witness_stamp(rival->stamp(kEnd))},
                total,
                around};
          });
    }
  }

  // The command whose time this one seems to have been billed, if any.
  static const CommandTimes* overlapped_by(const Chain& chain, std::size_t index) {
    const ClockModel& clock = chain.clock->model;
    const CommandTimes& own = chain.members[index].times;
    const CounterMask early = own.usable & kHostCounters;
    if (early == 0 || !chain.members[index].may_be_blamed) return nullptr;
    const std::int64_t duration = duration_of(own, clock);
    const std::int64_t delay = clock.span(own.values[last_of(early)], own.values[kStart]);
    if (delay > std::max({kPromptStart, duration / 1000, clock.tick()})) return nullptr;

    const auto is_kernel = [](const CommandTimes& times) {
      return class_of(times.kind->type) == CommandClass::kKernel;
    };
    for (std::size_t i = 0; i < chain.members.size(); ++i) {
      const CommandTimes& other = chain.members[i].times;
      const std::int64_t shared = std::min({duration, duration_of(other, clock),
                                            clock.span(own.values[kStart], other.values[kEnd]),
                                            clock.span(other.values[kStart], own.values[kEnd])});
      if (i == index || shared < duration / 8) continue;
      // Of two that end together, a transfer is the likelier to have been stamped with the other.
      const std::int64_t outlasts = clock.span(other.values[kEnd], own.values[kEnd]);
      const bool together =
          std::abs(outlasts) <= shared / 1000 && is_kernel(own) != is_kernel(other);
      if (together ? !is_kernel(own) : outlasts > 0) return &other;
    }
    return nullptr;
  }

  std::map<std::uint32_t, Chain> chains_;  // by queue
  std::uint64_t billed_ = 0;
  std::int64_t largest_excess_ = 0;
};

}  // namespace

extern const RuleEntry kWaitBilledAsWork = rule_entry<WaitBilledAsWork>({
    .id = "wait-billed-as-work",
    .level = Level::kSuspect,
    .summary = "Durations include time spent waiting for other work.",
    .specification = "START and END are the times when a command starts and finishes executing. An "
                     "in-order queue must behave as if it ran one command at a time.",
    .proof = "Commands of one in-order queue start when they are submitted, and overlap. Their "
             "durations add up to more than the host saw around them, and to 1.5 times the span of "
             "their counters. It is no proof, since a driver may overlap independent commands. "
             "Slight overlap passes, and so does any on an out-of-order queue or between queues.",
    .consequence = "Write plus kernel plus read comes to more than the wall time, and transfers "
                   "look as slow as the kernel beside them.",
    .remedy = "Time such a command alone, with a clFinish before and after it. Do not add up the "
              "durations of commands that overlap.",
    .example = "Two small writes and a kernel each report 32 ms, and all three are over in 33 ms.",
});

}  // namespace clwitness
