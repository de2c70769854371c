#pragma once

#include <map>
#include <memory>
#include <vector>

#include "tools/durations/findings.h"
#include "tools/durations/readings.h"
#include "tools/durations/shortfall.h"

// Each rule is defined in the file of its name.
namespace clwitness::durations {

extern const RulePage kDurationCollapsed;
extern const RulePage kQueryWithoutProfiling;
extern const RulePage kQueryBeforeComplete;
extern const RulePage kQueryUserEvent;
extern const RulePage kLastEventOnly;
extern const RulePage kTimedFromQueued;
extern const RulePage kDiscreditedCounterRead;

// Looks for one mistake in how a program uses profiling.
class MistakeRule {
 public:
  virtual ~MistakeRule() = default;

  // A command that waits for a user event.
  virtual void on_gated(const Command& /*command*/, const Launch& /*launch*/) {}
  virtual void on_user_event_query(std::uint64_t /*event*/) {}
  // A query on a queue without profiling, or of a command that had not been seen complete.
  virtual void on_doubtful_query(const ProfilingQuery& /*query*/, const Launch& /*launch*/) {}
  // Each command in order, once all queries of it are in. Not before the program reads a counter.
  virtual void on_read(const ReadCommand& /*command*/) {}
  // At most one finding for each device.
  virtual void conclude(std::vector<Finding>& findings) = 0;
};

// A rule that gives each device's commands to a `Watch` of its own.
template <typename Watch>
class OnEachDevice : public MistakeRule {
 public:
  void on_read(const ReadCommand& command) override { watches_[command.row().device].add(command); }

  void conclude(std::vector<Finding>& findings) override {
    for (auto& [device, watch] : watches_) {
      if (auto finding = watch.conclude()) findings.push_back(std::move(*finding));
    }
  }

 private:
  std::map<std::size_t, Watch> watches_;
};

std::unique_ptr<MistakeRule> make_query_without_profiling();
std::unique_ptr<MistakeRule> make_query_before_complete();
std::unique_ptr<MistakeRule> make_query_user_event();
std::unique_ptr<MistakeRule> make_last_event_only();
std::unique_ptr<MistakeRule> make_timed_from_queued();

std::vector<std::unique_ptr<MistakeRule>> make_mistake_rules();

// The shortfalls must be of one device, and at least one.
Finding duration_collapsed(const std::vector<Shortfall>& shortfalls);

// One finding for each device on which the program read such values.
std::vector<Finding> discredited_counter_read(const std::map<const Row*, WrongReads>& wrong_reads);

}  // namespace clwitness::durations
