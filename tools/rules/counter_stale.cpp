#include <fmt/core.h>

#include "tools/rules/rule.h"

namespace clwitness {
namespace {

class CounterStale : public Rule {
 public:
  using Rule::Rule;

  void examine(CheckedCommand& checked) override {
    if (checked.stale == 0) return;
    const Conflict conflict = *stale_conflict(checked, *checked.repeats);
    blame(checked, {.counters = checked.stale}).offer(conflict.excess, [&]() -> Contradiction {
      if (conflict.first.value != conflict.second.value) {
        return terms_of(conflict, checked.clock.model);
      }
      return terms_of<FixedValue>(conflict, checked.clock.model);
    });
    copies_ = true;
  }

  void finish(const RunEnd& /*end*/) override {
    const Table& table = facts_.table;
    for (std::uint64_t index = 0; index < table.queries.size; ++index) {
      const ProfilingQuery query = table.query(index);
      if (!query.event || query.event->user_event || query.counter >= kCounterCount) continue;
      const Reading first = table.commands.reading(query.event->id, query.counter);
      if (first.has_value() && query.answer.has_value() && query.answer.value != first.value) {
        add_change(query, table.command(query.event->id));
      }
    }
  }

  void describe(Finding& finding) const override {
    finding.message = !copies_
                          ? fmt::format("The driver changes {} between queries on {}.",
                                        counters_text(finding), commands_text(finding))
                          : fmt::format(
                                "The driver gives {} stale counters: those of a command that was "
                                "already over{}.",
                                commands_text(finding),
                                last_changed_ ? ", or ones that change between queries" : "");
  }

 private:
  void add_change(const ProfilingQuery& query, const Command& command) {
    const CommandKind* kind = command.shape->kind;
    if (kind == nullptr || kind->device != facts_.index) return;
    // Some drivers answer before completion, with values that are still to change.
    if (command.outcome != Outcome::kTimed || query.entered < command.seen_done) return;

    Evidence::Symptom symptom{.counters = bit(query.counter)};
    if (std::exchange(last_changed_, command.id) == command.id) symptom.blamed_before = rank_;
    evidence.add(command.id, *kind, symptom).offer(0, [&] {
      const WitnessStamp before = witness_stamp(stamp_of(command, query.counter));
      WitnessStamp after = before;
      after.reading = query.answer;
      return ChangedCounter{before, after};
    });
  }

  bool copies_ = false;
  std::optional<CommandId> last_changed_;
};

}  // namespace

extern const RuleEntry kCounterStale = rule_entry<CounterStale>({
    .id = "counter-stale",
    .level = Level::kProven,
    .summary = "A command has another's counters, or a counter changes between queries.",
    .specification = "An event's counters describe its own command.",
    .proof = "A command had exactly the START and END of one that ended before it was enqueued. Or "
             "two queries of one counter of a complete command gave different values. Commands "
             "that were in flight together may share their counters.",
    .consequence =
        "A driver that reuses events gives plausible durations that belong to other work.",
    .remedy = "Read each counter once, and drop a command whose START equals an earlier one's. "
              "Holding on to events keeps some drivers from reusing them.",
    .inference =
        "A counter records a past moment, so it cannot change once the command is complete.",
    .example = "Kernels 20 to 40 all report the START and END of kernel 19.",
});

}  // namespace clwitness
