#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/durations/rules/rules.h"

namespace clwitness::durations {
namespace {

class QueryUserEvent : public MistakeRule {
 public:
  void on_gated(const Command& command, const Launch& launch) override {
    for (const EventRef& event : command.wait_list) {
      if (event.user_event) gated_ = {event.id, launch};
    }
  }

  void on_user_event_query(std::uint64_t event) override {
    events_ += event != last_event_ ? 1 : 0;
    last_event_ = event;
    if (!gated_ || gated_->first != event || (example_ && !example_->first)) return;
    example_ = gated_->second;
  }

  void conclude(std::vector<Finding>& findings) override {
    if (events_ == 0) return;
    Finding& finding = findings.emplace_back(finding_of(kQueryUserEvent));
    finding.count = events_;
    finding.message = fmt::format("The program queried the counters of {}. A user event has none.",
                                  counted(events_, "user event"));
    finding.witness.argument = "Each such query gives error -7.";
    if (!example_) return;
    finding.device = example_->row().device;
    if (!example_->timed) return;
    finding.witness.stamps = {stamp_of(*example_, kStart), stamp_of(*example_, kEnd)};
    finding.witness.device_ns = example_->duration;
    finding.witness.argument =
        fmt::format("Command {} waited {} for one of them, and then took {}.", example_->id,
                    time_text(example_->ready - example_->entered), time_text(example_->duration));
  }

 private:
  std::uint64_t events_ = 0;
  std::optional<std::uint64_t> last_event_;
  std::optional<std::pair<std::uint64_t, Launch>> gated_;  // the latest, with its event
  std::optional<Launch> example_;
};

}  // namespace

std::unique_ptr<MistakeRule> make_query_user_event() { return std::make_unique<QueryUserEvent>(); }

const RulePage kQueryUserEvent = {
    .id = "query-user-event",
    .level = Level::kAdvice,
    .summary = "The program reads the counters of a user event.",
    .specification =
        "clGetEventProfilingInfo returns CL_PROFILING_INFO_NOT_AVAILABLE for a user event.",
    .proof = "The program queried an event that it had made with clCreateUserEvent.",
    .consequence = "The output keeps its old content, which the program then takes for a time.",
    .remedy =
        "Query the event of the command that waits for the user event. For the moment at "
        "which the user event was set, read the host's clock.",
    .example = "gate = clCreateUserEvent(...), then a query of END on gate: error -7.",
    .scope = RulePage::Scope::kProgram};

}  // namespace clwitness::durations
