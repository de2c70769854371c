#pragma once

#include "tests/sim/command.h"

namespace clwitness::sim {

// Ends the device's idle spell, which its clock misses under `idle-stop`.
void wake_device(Device& device, Moment now);

// Counts the command in its device's modes, and notes those that hit it.
void choose_modes(Device& device, Command& command);

// Stamps QUEUED and puts the command behind the others of its lane.
void join_lane(Lane& lane, const CommandPtr& command);

// Gives a time to each command that can have one, and removes it from `waiting`, which must be in
// enqueue order.
void schedule_ready(std::vector<CommandPtr>& waiting);

}  // namespace clwitness::sim
