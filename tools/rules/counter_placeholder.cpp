#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kCounterPlaceholder;

namespace {

constexpr std::size_t kMaxConstants = 256;
// A smaller contradiction may go away once the clock's step and unit are known.
constexpr std::int64_t kBeyondDoubt = 1'000'000'000;
// Without host times, no command is believed to have stayed this long in one state.
constexpr std::int64_t kImplausibleWait = 3600 * kBeyondDoubt;

bool is_tiny(DeviceTime value) { return value + 4096 < 8192; }

class CounterPlaceholder : public Rule {
 public:
  explicit CounterPlaceholder(DeviceCase& device_case) : Rule(device_case) {
    if (case_.hindsight.course.seed) reference_ = *case_.hindsight.course.seed;
    // The first pass did not yet know how coarse the clock is.
    for (const auto& [key, stamps] : case_.hindsight.constants) {
      if (const auto apart = calm_.conflict(stamps.first, stamps.second)) constants_[key] = *apart;
    }
  }

  void examine(Subject& subject) override {
    if (subject.times.usable == 0) return;
    const CounterMask blank = follow_runs(subject.times);
    if (blank == 0 && constants_.empty()) return;

    CounterMask wrong = 0;
    for (const Counter counter : kAllCounters) {
      if (!subject.usable(counter)) continue;
      const auto constant = constants_.find({counter, subject.times.values[counter]});
      if (constant == constants_.end()) continue;
      wrong |= bit(counter);
      tally_.offer(kBeyondDoubt, [&] { return constant_witness(constant->second, subject); });
    }
    for (const Counter counter : kAllCounters) {
      if (has(blank & ~wrong, counter) && refute_blank(subject.times, counter, blank | wrong)) {
        wrong |= bit(counter);
      }
    }
    // A clock may truly read 0, but that is too weak a fact to build on.
    subject.set_aside(blank);
    if (wrong == 0) return;
    if ((wrong & blank) != 0) wrong |= blank;
    if (tally_.count == 0) values_ = values_text(subject.times, wrong);
    subject.accuse(wrong, tally_);
  }

  void remember(const Subject& subject) override {
    if (subject.times.usable != 0) reference_ = subject.times.pin();
  }

  void conclude(Conclusions& conclusions) override {
    for (const Runs& runs : runs_by_type_) {
      for (const Run& run : runs) learn(run, run.only_one);
    }
    if (tally_.count == 0) return note_unproven_constant(conclusions);
    conclusions.add(
        kCounterPlaceholder.page, tally_,
        fmt::format("The driver gives a placeholder ({}) instead of a time for {} on {}.", values_,
                    tally_.counters_text(), tally_.commands_text()),
        remedy());
  }

 private:
  // Consecutive commands of one type on which a counter kept its value.
  struct Run {
    DeviceTime value = 0;
    std::uint64_t length = 0;
    bool only_one = true;      // the type has had no other value
    bool stuck_alone = false;  // START or END moved meanwhile
    Stamp first;               // these two, once the length is 2
    Stamp last;
  };
  struct Runs : std::array<Run, kCounterCount> {
    CommandTimes previous;
  };

  // Returns the counters that are blank.
  CounterMask follow_runs(const CommandTimes& times) {
    if (runs_by_type_.size() <= times.label->type_index) {
      runs_by_type_.resize(times.label->type_index + 1);
    }
    Runs& runs = runs_by_type_[times.label->type_index];
    const bool whole_set_repeats = times.has_duration() &&
                                   times.values[kStart] == runs[kStart].value &&
                                   times.values[kEnd] == runs[kEnd].value;
    CounterMask blank = 0;
    for (const Counter counter : kAllCounters) {
      if (!has(times.usable, counter)) continue;
      Run& run = runs[counter];
      const DeviceTime value = times.values[counter];
      if (is_blank(value)) blank |= bit(counter);
      if (run.length > 0 && run.value == value) {
        if (run.length++ == 1) run.first = whole_window(runs.previous, counter);
        run.last = whole_window(times, counter);
        run.stuck_alone = !whole_set_repeats;
        continue;
      }
      if (run.length > 1) learn(run, false);
      run.only_one = run.length == 0;
      run.value = value;
      run.length = 1;
    }
    runs.previous = times;
    return blank;
  }

  // One batch may share a real QUEUED, so it too gets the window of the whole command.
  static Stamp whole_window(const CommandTimes& times, Counter counter) {
    Stamp stamp = times.stamp(counter);
    if (!is_blank(stamp.value)) stamp.latest = times.done;
    return stamp;
  }

  // A whole set of plausible times that comes again for a while is stale rather than constant.
  void learn(const Run& run, bool covers_all) {
    const bool constant = is_tiny(run.value) || (run.length > 2 && (run.stuck_alone || covers_all));
    if (run.length < 2 || !constant || run.first.value != run.value) return;
    // With no other reading and no advertised step, 0 may be a coarse clock's first tick.
    const bool step_unknown = case_.resolution() == 0 && reference_.label == nullptr;
    if (step_unknown && run.value == 0 && run.last.bounded() && run.first.bounded() &&
        run.last.earliest - run.first.latest < kCoarsestStep) {
      return;
    }
    if (case_.constants.size() >= kMaxConstants || !calm_.conflict(run.first, run.last)) return;
    case_.constants.try_emplace({run.first.counter, run.value}, run.first, run.last);
    case_.in_doubt |= !is_blank(run.value);
  }

  void note_unproven_constant(Conclusions& conclusions) const {
    for (const Runs& runs : runs_by_type_) {
      const Run& end = runs[kEnd];
      if (!end.only_one || end.length < 3 || end.first.bounded()) continue;
      return conclusions.note(fmt::format(
          "END is {} on all {}. That looks like a placeholder, but only host times could tell it "
          "from one batch that shares its counters.",
          end.value, counted(end.length, short_type_name(end.first.label->type) + " command")));
    }
  }

  bool refute_blank(const CommandTimes& times, Counter counter, CounterMask doubtful) {
    const CounterMask others = times.usable & ~doubtful;
    const Stamp blank = times.stamp(counter);
    const Stamp other = others != 0 ? times.stamp(first_of(others)) : reference_;
    if (other.label == nullptr) return doubt();

    auto conflict = calm_.conflict(other, blank);
    if (!conflict && reference_.label != nullptr) conflict = calm_.conflict(reference_, blank);
    if (conflict) {
      if (conflict->excess < kBeyondDoubt) doubt();
      tally_.offer(0, [&] { return span_witness(*conflict, clock_); });
      return true;
    }
    const bool blank_is_later =
        std::pair(blank.command, counter) > std::pair(other.command, other.counter);
    const std::int64_t wait = blank_is_later ? device_gap(other.value, blank.value)
                                             : device_gap(blank.value, other.value);
    const bool host_is_silent = !blank.bounded() || !other.bounded();
    // A later command may well run before an earlier one, on another queue.
    const std::int64_t least = blank.command == other.command ? -kBeyondDoubt : -kImplausibleWait;
    if (!host_is_silent || (wait >= least && wait <= kImplausibleWait)) return doubt();
    tally_.offer(0, [&] {
      return Witness{.argument = fmt::format("{} is {}, while {} is {}.", stamp_text(blank),
                                             blank.value, stamp_text(other), other.value),
                     .stamps = {witness_stamp(other), witness_stamp(blank)}};
    });
    return true;
  }

  bool doubt() {
    case_.in_doubt = true;
    return false;
  }

  Witness constant_witness(const Conflict& apart, const Subject& subject) const {
    Witness witness = span_witness(apart, clock_);
    witness.argument = fmt::format(
        "{} and {} both read {}, but the host saw at least {} between them. Command {} reads {}.",
        stamp_text(apart.second), stamp_text(apart.first), apart.first.value,
        exact_duration_text(apart.first.earliest - apart.second.latest), subject.times.id,
        readings_text(subject.times));
    return witness;
  }

  static std::string readings_text(const CommandTimes& times) {
    std::string text;
    for (const Counter counter : kAllCounters) {
      if (!has(times.usable, counter)) continue;
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", counter_name(counter),
                          times.values[counter]);
    }
    return text;
  }

  static std::string values_text(const CommandTimes& times, CounterMask counters) {
    std::string text;
    bool all_equal = true;
    const DeviceTime first = times.values[first_of(counters)];
    for (const Counter counter : kAllCounters) {
      if (!has(counters, counter)) continue;
      all_equal &= times.values[counter] == first;
      text += fmt::format("{}{}", text.empty() ? "" : ", ", times.values[counter]);
    }
    if (!all_equal) return text;
    return first == ~DeviceTime{0} ? "all ones" : std::to_string(first);
  }

  std::string_view remedy() const {
    if (!has(tally_.counters(), kStart) && !has(tally_.counters(), kEnd)) {
      return "END - START is not affected. Do not compute latencies from the other counters of "
             "these commands.";
    }
    if (!tally_.only_sync_commands()) return {};
    return "Time the kernel's or the transfer's own event, not markers or barriers around it.";
  }

  // No step or suspend makes a clock read exactly 0, or the same twice.
  const ClockModel calm_ = clock_.undisturbed();
  std::map<RepeatedValues::key_type, Conflict> constants_;
  std::vector<Runs> runs_by_type_;
  Stamp reference_;  // the latest believed reading
  std::string values_;
  Tally tally_;
};

}  // namespace

const RuleEntry kCounterPlaceholder = {
    {"counter-placeholder", Level::kProven, "A counter is 0, all ones or a constant, not a time.",
     "Each counter is the value of the device's clock, in nanoseconds, at the moment when the "
     "command was queued, submitted, started, ended or completed.",
     "A counter had one value on commands that the host saw far apart, or it was 0 or all ones "
     "while the device's clock demonstrably stood elsewhere. A clock that really starts at 0, a "
     "coarse clock, and one batch of commands that share their counters all pass.",
     "The query succeeds and constants may even be in order, so profilers print kernels of 1 ns, "
     "or intervals of many years, as fact.",
     "Do not use these counters. Time such a command on the host, from the enqueue call to the "
     "return of the wait; clwitness report shows that bound."},
    Stage::kScreening,
    make_rule<CounterPlaceholder>};

}  // namespace clwitness
