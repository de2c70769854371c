#pragma once

#include <fmt/core.h>

#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

// Counts the commands on which the program made a query that it should not have.
class QueryMistakeRule : public Rule {
 public:
  using Rule::Rule;

 protected:
  void add(const ProfilingQuery& query, const Label& label, std::string_view circumstance) {
    const Command& command = *query.command;
    if (command.id != last_) tally_.add(command.id, label, 0);
    ++tally_.wrong[label.type][query.counter];
    last_ = command.id;
    tally_.offer(0, [&] {
      const Stamp stamp{0,      query.entered, query.returned, command.id,
                        &label, query.thread,  query.counter};
      WitnessStamp shown = witness_stamp(stamp);
      shown.reading = query.answer;
      const std::string answer = query.answer.state == Reading::State::kFailed
                                     ? fmt::format("error {}", query.answer.error)
                                     : "an answer that it cannot count on";
      return Witness{fmt::format("The program asked for {} {}, and got {}.", stamp_text(stamp),
                                 circumstance, answer),
                     {shown}};
    });
  }

  Tally tally_;

 private:
  std::optional<CommandId> last_;
};

}  // namespace clwitness
