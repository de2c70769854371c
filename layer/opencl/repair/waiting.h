#pragma once

#include "layer/opencl/repair/command_graph.h"
#include "layer/opencl/repair/stopwatch.h"

// The stage's own flushes and waits. The caller holds the Turn for a wait.
namespace clwitness::layer::repair {

// Unless that could block.
void flush(const std::shared_ptr<Lane>& lane);

// Before a call of the program's that flushes the lane, which may be null. A driver whose flush
// blocks has no thread, and may not bear one: it calls callbacks from the flush, and so do we.
void before_program_flush(Lane* lane);

// Returns whether the command completed. One that outlasts the stage's patience is left to run.
bool await(const CommandPtr& command, Stopwatch& stopwatch, cl_event event);

enum class Drain : std::uint8_t { kAll, kUntilTimed };

// Waits for the runnable commands, oldest first, which notes when each ends.
void drain(Drain extent);

}  // namespace clwitness::layer::repair
