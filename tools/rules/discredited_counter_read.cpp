#include <fmt/core.h>

#include <algorithm>

#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kDiscreditedCounterRead;

namespace {

class DiscreditedCounterRead : public Rule {
 public:
  using Rule::Rule;

  void remember(const Subject& subject) override {
    if (subject.accused == 0) return;
    if (accused_.size() == kRemembered) accused_.erase(accused_.begin());
    accused_[subject.times.id] = subject.accused;
  }

  void on_query(const ProfilingQuery& query, const Label& label) override {
    if (!query.answer.has_value()) return;
    const Command& command = *query.command;
    if (reading_.label == nullptr || reading_.id != command.id) {
      file_reading();
      reading_ = {.entered = command.entered,
                  .returned = command.returned,
                  .done = command.seen_done,
                  .id = command.id,
                  .label = &label,
                  .thread = query.thread};
    }
    reading_.values[query.counter] = query.answer.value;
    reading_.usable |= bit(query.counter);
  }

  void conclude(Conclusions& conclusions) override {
    file_reading();
    Tally tally;
    for (const auto& [key, reads] : reads_) {
      const auto [type, counters] = key;
      tally.merge(mostly_wrong(conclusions.trust(), type, counters) ? reads.all : reads.accused);
    }
    if (tally.count == 0) return;
    conclusions.add(kDiscreditedCounterRead.page, tally,
                    fmt::format("The program read discredited counters of {}, so the times that it "
                                "computed from them are wrong.",
                                tally.commands_text()));
  }

 private:
  static constexpr std::size_t kRemembered = 1U << 16;

  // Some rules decide only at the end, so all reads are counted as well.
  struct Reads {
    Tally all;
    Tally accused;
  };

  static bool mostly_wrong(const TrustTable& trust, CommandType type, CounterMask counters) {
    const auto row = trust.find(type);
    return row != trust.end() && std::ranges::any_of(kAllCounters, [&](Counter counter) {
             const Trust& cell = row->second[counter];
             return has(counters, counter) && cell.wrong > 0 && 4 * cell.wrong >= 3 * cell.checked;
           });
  }

  void file_reading() {
    if (reading_.label == nullptr) return;
    Reads& reads = reads_[{reading_.label->type, reading_.usable}];
    count(reads.all);
    const auto accused = accused_.find(reading_.id);
    if (accused != accused_.end() && (accused->second & reading_.usable) != 0) count(reads.accused);
  }

  void count(Tally& tally) const {
    tally.add(reading_.id, *reading_.label, reading_.usable);
    tally.offer(0, [&] {
      const Stamp from = reading_.has_duration() ? reading_.stamp(kStart) : reading_.pin();
      const Stamp to = reading_.has_duration() ? reading_.stamp(kEnd) : reading_.last();
      if (from.counter == to.counter) {
        return Witness{fmt::format("It read {} for {}.", to.value, stamp_text(to)),
                       {witness_stamp(to)}};
      }
      // Unsigned, as the program will have subtracted them.
      const std::string bound =
          to.bounded() ? "; the host saw the whole command take " + exact_duration_text(to.width())
                       : "";
      return Witness{fmt::format("For command {} it will have computed {} - {} = {} ns{}.",
                                 reading_.id, counter_name(to.counter), counter_name(from.counter),
                                 to.value - from.value, bound),
                     {witness_stamp(from), witness_stamp(to)}};
    });
  }

  std::map<CommandId, CounterMask> accused_;
  CommandTimes reading_;  // what the program has read of the command that it queried last
  std::map<std::pair<CommandType, CounterMask>, Reads> reads_;
};

}  // namespace

const RuleEntry kDiscreditedCounterRead = {
    {"discredited-counter-read", Level::kAdvice,
     "The program reads counters that another finding discredits.",
     "Nothing: the program is entitled to right answers.",
     "The program's own clGetEventProfilingInfo calls returned values that one of the other "
     "findings covers. The finding shows the number that the program will have computed.",
     "The driver's fault has reached the program's own output, and any decision made from it.",
     "Follow the advice of the finding against the driver, and measure again."},
    Stage::kTiming,
    make_rule<DiscreditedCounterRead>};

}  // namespace clwitness
