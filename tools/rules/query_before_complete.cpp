#include "tools/rules/query_mistake.h"

namespace clwitness {

extern const RuleEntry kQueryBeforeComplete;

namespace {

class QueryBeforeComplete : public QueryMistakeRule {
 public:
  using QueryMistakeRule::QueryMistakeRule;

  void on_query(const ProfilingQuery& query, const Label& label) override {
    const Command& command = *query.command;
    if (command.shape->queue.profiling != Queue::Profiling::kAsked) return;
    const Reading& settled = command.counters[query.counter];
    const bool complete = is_known(command.seen_done) && command.seen_done <= query.entered;
    const bool same_answer =
        settled.state == query.answer.state && settled.value == query.answer.value;
    if (complete || same_answer || query.answer.state == Reading::State::kAbsent) return;
    // Without the final value, only a refusal shows that the query came too soon.
    if (!settled.has_value() && query.answer.has_value()) return;
    add(query, label, "before it was complete");
  }

  void conclude(Conclusions& conclusions) override {
    if (tally_.count == 0) return;
    conclusions.add(kQueryBeforeComplete.page, tally_,
                    fmt::format("The program queried the counters of {} before completion.",
                                tally_.commands_text()));
  }
};

}  // namespace

const RuleEntry kQueryBeforeComplete = {
    {"query-before-complete", Level::kAdvice,
     "The program reads the counters of an unfinished command.",
     "clGetEventProfilingInfo returns CL_PROFILING_INFO_NOT_AVAILABLE until the command's status "
     "is CL_COMPLETE.",
     "The program queried an event that had not been seen complete, and got an error or another "
     "value than the final one.",
     "The result is uninitialised or half-finished, and changes from run to run.",
     "Call clWaitForEvents or clFinish first. clFlush is not enough, and on some drivers neither "
     "is a blocking read behind the command."},
    Stage::kTiming,
    make_rule<QueryBeforeComplete>};

}  // namespace clwitness
