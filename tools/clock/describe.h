#pragma once

#include <span>

#include "tools/clock/clock_description.h"
#include "tools/clock/clock_model.h"
#include "tools/clock/offset_history.h"
#include "tools/model/trace_info.h"

namespace clwitness {

// `commands` hold only believed readings; `timer_readings` only those that agree with them.
ClockDescription describe_clock(std::span<const CommandTimes> commands,
                                std::span<const Stamp> timer_readings, const ClockModel& clock,
                                const OffsetHistory& history, const Process& process);

}  // namespace clwitness
