#pragma once

#include <deque>

#include "tools/live/plan/plan.h"
#include "tools/model/command.h"

namespace clwitness::live {

// An action that has no memory yet.
struct RecordedAction {
  Action action;
  const Shape* shape = nullptr;  // of a command
};

// As much of a trace as the limits on time and memory allow. It slides along until a chosen
// command, the focus, is in its middle.
class Excerpt {
 public:
  Excerpt(Nanoseconds time_limit, Deviations& deviations)
      : time_limit_(time_limit), deviations_(deviations) {}

  void add(RecordedAction recorded, bool before_focus);
  const std::deque<RecordedAction>& actions() const { return actions_; }

 private:
  struct Load {
    Nanoseconds time = 0;
    std::int64_t weight = 0;  // actions, and the events that they name

    void add(const RecordedAction& recorded, std::int64_t sign);
  };

  // Of the limit that is nearer.
  double share(const Load& load) const;
  void leave_out(const Action& action);

  Nanoseconds time_limit_;
  Deviations& deviations_;
  std::deque<RecordedAction> actions_;
  std::size_t actions_before_focus_ = 0;
  Load whole_;
  Load from_focus_;
  bool full_ = false;
};

}  // namespace clwitness::live
