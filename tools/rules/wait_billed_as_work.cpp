#include <fmt/core.h>

#include <algorithm>

#include "tools/rules/per_queue.h"
#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kWaitBilledAsWork;

namespace {

class WaitBilledAsWork : public Rule {
 public:
  using Rule::Rule;

  void remember(const Subject& subject) override {
    const Shape& shape = subject.shape();
    const CommandTimes& times = subject.times;
    if (!shape.queue.in_order) return;
    Pile& pile = piles_.get(shape.queue.id, [this](Pile& old) { close(old); });
    // Work that overlaps across a barrier, or with what it waits for, is dependency-order's.
    if (shape.type == kBarrier) return close(pile);
    if (!times.has_duration() || shape.command_class == CommandClass::kSync) return;

    if (!pile.members.empty()) {
      const CommandTimes& previous = pile.members.back().times;
      if (previous.values[kStart] == times.values[kStart] &&
          previous.values[kEnd] == times.values[kEnd]) {
        return;
      }
      if (device_gap(pile.end, times.values[kStart]) >= 0 || pile.members.size() == kMaxPile)
        close(pile);
    }
    if (pile.members.empty() || device_gap(pile.end, times.values[kEnd]) > 0)
      pile.end = times.values[kEnd];
    pile.members.push_back({times, !subject.command.has_wait_list});
  }

  void conclude(Conclusions& conclusions) override {
    piles_.retire_all([this](Pile& pile) { close(pile); });
    // An END that is proven late elsewhere explains the overlap here.
    const Finding* late = conclusions.find("outside-host-window");
    if (late != nullptr && std::ranges::count(late->counters, kEnd) > 0) return;
    const bool convincing =
        tally_.strength >= kConvincingExcess || tally_.count >= kConvincingCount;
    if (!convincing) return;
    conclusions.add(kWaitBilledAsWork.page, tally_,
                    fmt::format("The durations of {} seem to include waiting: they start when they "
                                "are submitted, and overlap other work on an in-order queue.",
                                tally_.commands_text()));
  }

 private:
  static constexpr std::size_t kMaxPile = 256;
  static constexpr std::int64_t kLeastExcess = 100'000;
  static constexpr std::int64_t kConvincingExcess = 1'000'000;
  static constexpr std::uint64_t kConvincingCount = 3;
  static constexpr std::int64_t kPromptStart = 20'000;

  struct Member {
    CommandTimes times;
    bool may_be_blamed;
  };
  // Consecutive commands of a queue, each of which starts before an earlier one has ended.
  struct Pile {
    std::vector<Member> members;
    DeviceTime end = 0;
  };

  void close(Pile& pile) {
    if (pile.members.size() > 1) judge(pile);
    pile.members.clear();
  }

  std::int64_t duration_of(const CommandTimes& times) const {
    return std::min(clock_.span(times.values[kStart], times.values[kEnd]), std::int64_t{1} << 52);
  }

  void judge(const Pile& pile) {
    std::int64_t total = 0;
    std::int64_t extent = 0;
    HostTime from = INT64_MAX;
    HostTime to = kNoTime;
    for (const auto& [times, may_be_blamed] : pile.members) {
      total += duration_of(times);
      extent = std::max(extent, clock_.span(times.values[kStart], pile.end));
      from = std::min(from, times.entered);
      to = std::max(to, is_known(times.done) ? times.done : INT64_MAX);
    }
    const bool host_saw = is_known(from) && to != INT64_MAX;
    const std::int64_t around = host_saw ? to - from : extent;
    if (total - around < kLeastExcess || total < extent + extent / 2) return;
    const HostTime until = host_saw ? to : kNoTime;
    if (case_.hindsight.course.jump_between(from, until) != nullptr) return;
    const std::int64_t blur = clock_.tolerance() + clock_.system_clocks().allowance(from, until);
    if ((total - around) / std::ssize(pile.members) < blur) return;

    for (std::size_t i = 0; i < pile.members.size(); ++i) {
      const CommandTimes* rival = overlapped_by(pile, i);
      if (rival == nullptr) continue;
      const CommandTimes& times = pile.members[i].times;

      tally_.add(times.id, *times.label, bit(kStart) | bit(kEnd));
      tally_.offer(total - around, [&] {
        return Witness{
            .argument = fmt::format("Commands {} to {} of one in-order queue report durations that "
                                    "add up to {}, within {} on the {} clock.",
                                    pile.members.front().times.id, pile.members.back().times.id,
                                    exact_duration_text(total), exact_duration_text(around),
                                    host_saw ? "host's" : "device's"),
            .stamps = {witness_stamp(times.stamp(kStart)), witness_stamp(times.stamp(kEnd)),
                       witness_stamp(rival->stamp(kStart)), witness_stamp(rival->stamp(kEnd))}};
      });
    }
  }

  // The command whose time this one seems to have been billed, if any.
  const CommandTimes* overlapped_by(const Pile& pile, std::size_t index) const {
    const CommandTimes& own = pile.members[index].times;
    const CounterMask early = own.usable & (bit(kQueued) | bit(kSubmit));
    if (early == 0 || !pile.members[index].may_be_blamed) return nullptr;
    const std::int64_t duration = duration_of(own);
    const std::int64_t delay = clock_.span(own.values[last_of(early)], own.values[kStart]);
    if (delay > std::max({kPromptStart, duration / 1000, clock_.tolerance()})) return nullptr;

    const auto is_kernel = [](const CommandTimes& times) {
      return class_of(times.label->type) == CommandClass::kKernel;
    };
    for (std::size_t i = 0; i < pile.members.size(); ++i) {
      const CommandTimes& other = pile.members[i].times;
      const std::int64_t shared = std::min({duration, duration_of(other),
                                            clock_.span(own.values[kStart], other.values[kEnd]),
                                            clock_.span(other.values[kStart], own.values[kEnd])});
      if (i == index || shared < duration / 8) continue;
      // Of two that end together, a transfer is the likelier to have been stamped with the other.
      const std::int64_t outlasts = clock_.span(other.values[kEnd], own.values[kEnd]);
      const bool together =
          std::abs(outlasts) <= shared / 1000 && is_kernel(own) != is_kernel(other);
      if (together ? !is_kernel(own) : outlasts > 0) return &other;
    }
    return nullptr;
  }

  PerQueue<Pile> piles_;
  Tally tally_;
};

}  // namespace

const RuleEntry kWaitBilledAsWork = {
    {"wait-billed-as-work", Level::kSuspect, "Durations include time spent waiting for other work.",
     "START and END are the moments when a command starts and finishes executing, and an in-order "
     "queue must behave as if it ran one command at a time.",
     "Commands of one in-order queue overlap so far that their durations add up to more than the "
     "host saw around them, and to half again the device's own span, with START staying at SUBMIT. "
     "This is no proof, since a driver may overlap independent commands. Slight overlap passes, as "
     "does any overlap on an out-of-order queue or between queues.",
     "Write plus kernel plus read comes to more than the wall time, and transfers look as slow as "
     "the kernel beside them.",
     "Time such a command alone, with a clFinish before and after it. Do not add up the durations "
     "of overlapping commands."},
    Stage::kTiming,
    make_rule<WaitBilledAsWork>};

}  // namespace clwitness
