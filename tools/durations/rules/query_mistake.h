#pragma once

#include <fmt/core.h>

#include "tools/durations/rules/rules.h"

namespace clwitness::durations {

// Counts the commands on which the program made a query that it should not have.
class QueryMistake : public MistakeRule {
 public:
  // `circumstance` completes "The program queried the counters of 3 commands ...".
  QueryMistake(const RulePage& page, std::string_view circumstance,
               bool (*is_mistake)(const ProfilingQuery&))
      : page_(page), circumstance_(circumstance), is_mistake_(is_mistake) {}

  void on_doubtful_query(const ProfilingQuery& query, const Launch& launch) override {
    if (!is_mistake_(query)) return;
    auto found = findings_.find(launch.row().device);
    if (found == findings_.end()) {
      found = findings_.emplace(launch.row().device, finding_of(page_)).first;
      found->second.witness = witness_of(query, launch);
    }
    cover(found->second, launch.row(), bit(query.counter), launch.id != last_ ? 1 : 0);
    list_command(found->second, launch.id);
    last_ = launch.id;
  }

  void conclude(std::vector<Finding>& findings) override {
    for (auto& [device, finding] : findings_) {
      finding.message = fmt::format("The program queried the counters of {} {}.",
                                    covered_text(finding), circumstance_);
      findings.push_back(std::move(finding));
    }
  }

 private:
  static Witness witness_of(const ProfilingQuery& query, const Launch& launch) {
    WitnessStamp stamp = stamp_of(launch, query.counter);
    stamp.reading = query.answer;
    stamp.earliest = query.entered;
    stamp.latest = query.returned;
    const std::string answer = query.answer.state == Reading::State::kFailed
                                   ? fmt::format("error {}", query.answer.error)
                                   : "a value that it cannot count on";
    const std::string missed = launch.timed ? fmt::format(" By the driver, the command took {}.",
                                                          time_text(launch.duration))
                                            : "";
    return {fmt::format("It asked for {} of command {}, and got {}.{}", counter_name(query.counter),
                        launch.id, answer, missed),
            {stamp}};
  }

  const RulePage& page_;
  std::string_view circumstance_;
  bool (*is_mistake_)(const ProfilingQuery&);
  std::map<std::size_t, Finding> findings_;  // by device
  std::optional<CommandId> last_;
};

}  // namespace clwitness::durations
