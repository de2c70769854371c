#include <fmt/core.h>

#include "tools/rules/rule.h"
#include "tools/rules/terms.h"
#include "tools/rules/wording.h"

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

  void on_query(const ProfilingQuery& query, const Command& command) override {
    const CommandKind& label = *command.shape->kind;
    const Reading& first = command.counters[query.counter];
    // Some drivers answer before completion, with values that are still to change.
    if (command.outcome != Outcome::kTimed || query.entered < command.seen_done) return;
    if (!first.has_value() || !query.answer.has_value() || query.answer.value == first.value)
      return;

    Evidence::Kind kind{.counters = bit(query.counter)};
    if (std::exchange(last_changed_, command.id) == command.id) kind.blamed_before = rank_;
    evidence.add(command.id, label, kind).offer(0, [&] {
      const WitnessStamp before =
          witness_stamp({first.value, command.entered, command.seen_done, command.id, &label,
                         command.thread, query.counter});
      WitnessStamp after = before;
      after.reading = query.answer;
      return ChangedCounter{before, after};
    });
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
