#pragma once

#include <deque>
#include <memory>

#include "tools/live/departures.h"
#include "tools/live/plan.h"
#include "tools/model/command.h"

namespace clwitness::live {

// A step that has no memory yet.
struct RecordedStep {
  Step step;
  std::shared_ptr<const Shape> shape;  // of a command
};

// As much of a trace as the limits on time and memory allow. It slides along until a chosen
// command, the focus, is in its middle.
class Stretch {
 public:
  Stretch(Nanoseconds time_limit, Departures& departures)
      : time_limit_(time_limit), departures_(departures) {}

  void add(RecordedStep recorded, bool before_focus);
  const std::deque<RecordedStep>& steps() const { return steps_; }

 private:
  struct Load {
    Nanoseconds time = 0;
    std::int64_t weight = 0;  // steps, and the events that they name

    void add(const RecordedStep& recorded, std::int64_t sign);
  };

  // Of the limit that is nearer.
  double share(const Load& load) const;
  void leave_out(const Step& step);

  Nanoseconds time_limit_;
  Departures& departures_;
  std::deque<RecordedStep> steps_;
  std::size_t steps_before_focus_ = 0;
  Load whole_;
  Load from_focus_;
  bool full_ = false;
};

}  // namespace clwitness::live
