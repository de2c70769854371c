#include "tools/rules/query_mistake.h"

namespace clwitness {

extern const RuleEntry kQueryWithoutProfiling;

namespace {

class QueryWithoutProfiling : public QueryMistakeRule {
 public:
  using QueryMistakeRule::QueryMistakeRule;

  void on_query(const ProfilingQuery& query, const Label& label) override {
    if (query.command->shape->queue.profiling == Queue::Profiling::kAsked) return;
    add(query, label, "on a queue that it made without the flag");
  }

  void conclude(Conclusions& conclusions) override {
    if (tally_.count == 0) return;
    conclusions.add(kQueryWithoutProfiling.page, tally_,
                    fmt::format("The program queried the counters of {} on a queue for which it "
                                "never asked for profiling.",
                                tally_.commands_text()));
  }
};

}  // namespace

const RuleEntry kQueryWithoutProfiling = {
    {"query-without-profiling", Level::kAdvice,
     "The program reads counters from a queue made without profiling.",
     "clGetEventProfilingInfo returns CL_PROFILING_INFO_NOT_AVAILABLE unless the queue was made "
     "with CL_QUEUE_PROFILING_ENABLE.",
     "The program queried an event of a queue for which it had not passed the flag. It gets the "
     "same answer as it would without clwitness.",
     "On most drivers the output keeps its old content, which then passes for a time. A few answer "
     "anyway, which hides the mistake until the program moves.",
     "Create the queue with CL_QUEUE_PROFILING_ENABLE, and check the query's return code."},
    Stage::kTiming,
    make_rule<QueryWithoutProfiling>};

}  // namespace clwitness
