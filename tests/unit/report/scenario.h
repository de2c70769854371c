#pragma once

#include <deque>
#include <memory>
#include <string>

#include "tools/report/command_row.h"
#include "tools/table/observer.h"

namespace clwitness {

inline constexpr CommandType kRead = 0x11F3;
inline constexpr HostTime kMicro = 1000;

// One command of a scenario. Times are in microseconds; a command without `start` has no counters.
struct Plan {
  std::string kernel;  // empty for a read
  HostTime entered = 0;
  HostTime returned = 0;
  HostTime start = -1;
  HostTime end = -1;
  HostTime done = 0;
  std::uint32_t queue = 1;
  bool blocking = false;
  bool in_order = true;
  std::vector<EventRef> wait_list;
};

// Makes rows whose true times a test states outright.
class Scenario {
 public:
  CommandRow row(const Plan& plan) {
    Shape shape{.type = plan.kernel.empty() ? kRead : kNdRangeKernel,
                .queue = {.id = plan.queue, .in_order = plan.in_order},
                .event = Shape::Event::kAdded,
                .blocking = plan.blocking,
                .function = plan.kernel.empty() ? "clEnqueueReadBuffer" : "clEnqueueNDRangeKernel",
                .name = plan.kernel};
    shape.command_class = class_of(shape.type);
    const Command& command = commands_.emplace_back(Command{.id = commands_.size(),
                                                            .shape = &shapes_.emplace_back(shape),
                                                            .outcome = Outcome::kTimed,
                                                            .entered = plan.entered * kMicro,
                                                            .returned = plan.returned * kMicro,
                                                            .implied_done = plan.done * kMicro,
                                                            .wait_list = plan.wait_list});
    CommandRow row{
        command,
        {.basis = Timing::Basis::kHostBound, .duration = (plan.done - plan.entered) * kMicro},
        kinds.number_of(command.shape)};
    if (plan.start >= 0) {
      const HostTime end = plan.end * kMicro;
      row.timing = {.basis = Timing::Basis::kMeasured, .duration = end - plan.start * kMicro};
      row.placement.at = {command.entered, command.entered, plan.start * kMicro, end, end};
    }
    return row;
  }

  static Call finish(HostTime entered, HostTime returned, std::uint32_t queue = 1) {
    return {.kind = Call::Kind::kFinish,
            .function = "clFinish",
            .queue = queue,
            .entered = entered * kMicro,
            .returned = returned * kMicro};
  }

  CommandKinds kinds;

 private:
  std::deque<Shape> shapes_;
  std::deque<Command> commands_;
};

}  // namespace clwitness
