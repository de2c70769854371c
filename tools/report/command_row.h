#pragma once

#include <cstdint>

#include "tools/report/command_kinds.h"
#include "tools/timing/timings.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

// One command as each of the report's analyses gets it.
struct CommandRow {
  const Command& command;
  Timing timing;
  std::uint32_t kind = 0;  // its number in the file's CommandKinds
  Placement placement;

  const Shape& shape() const { return *command.shape; }
  std::uint32_t device() const { return shape().queue.device; }
  std::uint32_t queue() const { return shape().queue.id; }

  // A marker or barrier does no work, whatever its counters span.
  bool works() const { return shape().command_class != CommandClass::kSync; }
  bool is_kernel() const {
    return shape().command_class == CommandClass::kKernel || shape().type == 0;
  }
  bool is_map() const {
    constexpr CommandType kMapBuffer = 0x11FB;
    constexpr CommandType kMapImage = 0x11FC;
    constexpr CommandType kSvmMap = 0x120C;
    return shape().type == kMapBuffer || shape().type == kMapImage || shape().type == kSvmMap;
  }

  bool has_duration() const {
    return timing.basis != Timing::Basis::kUnknown && timing.basis != Timing::Basis::kHostBound;
  }
  bool sampled_out() const {
    return command.outcome != Outcome::kTimed && shape().event == Shape::Event::kNone;
  }
  // Whether start() and end() say when it ran.
  bool placed() const { return has_duration() && is_known(start()) && is_known(end()); }
  HostTime start() const { return placement.at[kStart]; }
  HostTime end() const { return placement.at[kEnd]; }

  // When the host first had reason to think it complete; may be kNoTime.
  HostTime done() const {
    return is_known(command.implied_done) ? command.implied_done : command.seen_done;
  }
  bool has_window() const { return is_known(command.entered) && is_known(done()); }
  bool has_call() const { return is_known(command.entered) && is_known(command.returned); }
  // An imported table does not say which calls blocked, but its times show it.
  bool blocking() const {
    if (!shape().function.empty()) return shape().blocking;
    return has_call() && is_known(done()) && done() <= command.returned;
  }
};

}  // namespace clwitness
