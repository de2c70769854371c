#pragma once

#include "layer/opencl/repair/command_graph.h"

// What the stage does with commands that are over, and how it hears of those that it does not wait
// for. None of this waits for a command to run.
namespace clwitness::layer::repair {

// Gives the commands that are over their counters, and lets go of their events.
void settle();

// Takes a status from the driver. Returns whether it is final.
bool note_status(const CommandPtr& command, cl_int status, Evidence evidence);

// Asks for the command's status once.
bool poll(const Pinned& pinned);

// Has the driver call back when the command ends.
void watch(const Pinned& pinned);

// For a program that never waits, whose events would otherwise be held without end.
void sweep_backlog();

}  // namespace clwitness::layer::repair
