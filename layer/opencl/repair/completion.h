#pragma once

#include "layer/opencl/repair/stopwatch.h"

// How the stage hears that commands are over, and what it then does with them.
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

// Flushes the lane, unless that could block.
void flush(const std::shared_ptr<Lane>& lane);

// Before a call of the program's that flushes the lane, which may be null. A driver whose flush
// blocks has no thread, and may not bear one: it calls callbacks from the flush, and so do we.
void before_program_flush(Lane* lane);

// For these two the caller holds the Turn.

// Returns whether the command completed. One that outlasts the stage's patience is left to run.
bool await(const CommandPtr& command, Stopwatch& stopwatch, cl_event event);

enum class Drain : std::uint8_t { kAll, kUntilTimed };

// Waits for the runnable commands, oldest first, which notes when each ends.
void drain(Drain extent);

}  // namespace clwitness::layer::repair
