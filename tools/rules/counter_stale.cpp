#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kCounterStale;

namespace {

class CounterStale : public Rule {
 public:
  using Rule::Rule;

  void examine(Subject& subject) override {
    const CommandTimes& times = subject.times;
    if (!times.has_duration() || recent_.empty()) return;
    // Times that move on are the rule, and need no look-up.
    if (device_gap(latest_start_, times.values[kStart]) > 0) return;
    const CommandTimes& twin = recent_[by_start_[bucket(times)]];
    if (twin.values[kStart] != times.values[kStart] || twin.values[kEnd] != times.values[kEnd])
      return;

    // The twin's END is before this command's entry, by its wait or by its own enqueue call.
    auto over = clock_.overrun(times.stamp(kEnd), twin.stamp(kEnd));
    if (!over) over = clock_.overrun(times.stamp(kEnd), twin.pin());
    if (!over || case_.hindsight.course.jump_between(twin.entered, times.done) != nullptr) return;

    CounterMask copied = 0;
    for (const Counter counter : kAllCounters) {
      if (subject.usable(counter) && times.values[counter] == twin.values[counter]) {
        copied |= bit(counter);
      }
    }
    // A driver that never stamped the event leaves in it whatever was there.
    Tally& tally = subject.accused != 0 ? leftovers_ : copies_;
    tally.offer(over->excess, [&] {
      Witness witness = span_witness(*over, clock_);
      witness.argument = fmt::format("Command {} has the START and END of command {}. {}", times.id,
                                     twin.id, witness.argument);
      return witness;
    });
    subject.accuse(copied, tally);
  }

  void remember(const Subject& subject) override {
    if (!subject.times.has_duration()) return;
    if (recent_.size() <= next_) recent_.emplace_back();
    if (recent_.size() == 1 || device_gap(latest_start_, subject.times.values[kStart]) > 0) {
      latest_start_ = subject.times.values[kStart];
    }
    recent_[next_] = subject.times;
    by_start_[bucket(subject.times)] = next_;
    next_ = (next_ + 1) % kRemembered;
  }

  void on_query(const ProfilingQuery& query, const Label& label) override {
    const Command& command = *query.command;
    const Reading& first = command.counters[query.counter];
    // Some drivers answer before completion, with values that are still to change.
    if (command.outcome != Outcome::kTimed || query.entered < command.seen_done) return;
    if (!first.has_value() || !query.answer.has_value() || query.answer.value == first.value)
      return;

    const Stamp before{first.value, command.entered, command.seen_done, command.id,
                       &label,      command.thread,  query.counter};
    Stamp after = before;
    after.value = query.answer.value;
    if (command.id == last_changed_) {
      changes_.wrong[label.type][query.counter] += 1;
    } else {
      changes_.add(before);
    }
    last_changed_ = command.id;
    changes_.offer(0, [&] {
      return Witness{.argument = fmt::format("After its completion, {} read {} and then {}.",
                                             stamp_text(before), before.value, after.value),
                     .stamps = {witness_stamp(before), witness_stamp(after)},
                     .device_ns = device_gap(before.value, after.value),
                     .host_min_ns = 0,
                     .host_max_ns = 0};
    });
  }

  void conclude(Conclusions& conclusions) override {
    const std::string leftovers =
        fmt::format("On {} of them, {} are left over from an earlier command.",
                    grouped(leftovers_.count), leftovers_.counters_text());
    if (!conclusions.widen("counter-placeholder", leftovers_, leftovers)) copies_.merge(leftovers_);
    std::string message;
    if (copies_.count > 0) {
      message = fmt::format("The driver gives {} the times of a command that was already over.",
                            copies_.commands_text());
    }
    if (changes_.count > 0) {
      message +=
          fmt::format("{}The driver changes {} between queries on {}.", message.empty() ? "" : " ",
                      changes_.counters_text(), changes_.commands_text());
    }
    copies_.merge(changes_);
    if (copies_.count > 0) conclusions.add(kCounterStale.page, copies_, message);
  }

 private:
  static constexpr std::uint16_t kRemembered = 512;
  static constexpr int kBucketBits = 13;

  static std::size_t bucket(const CommandTimes& times) {
    return times.values[kStart] * 0x9e3779b97f4a7c15U >> (64 - kBucketBits);
  }

  std::vector<CommandTimes> recent_;
  std::array<std::uint16_t, 1U << kBucketBits> by_start_ = {};
  std::uint16_t next_ = 0;
  DeviceTime latest_start_ = 0;
  std::optional<CommandId> last_changed_;
  Tally copies_;
  Tally leftovers_;
  Tally changes_;
};

}  // namespace

const RuleEntry kCounterStale = {
    {"counter-stale", Level::kProven,
     "A command carries another's times, or a counter changes between queries.",
     "An event's counters describe its own command, and record moments that are past once it is "
     "complete.",
     "A command had exactly the START and END of one that had ended before it was enqueued; or the "
     "program read a value from a complete event that differs from the one read before. Commands "
     "that were in flight together may share their counters.",
     "Drivers that recycle events hand out believable durations that belong to other work.",
     "Read each counter once, and drop a command whose START equals an earlier one's. Holding on "
     "to events keeps some drivers from recycling them."},
    Stage::kScreening,
    make_rule<CounterStale>};

}  // namespace clwitness
