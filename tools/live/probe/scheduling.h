#pragma once

#include <span>
#include <string>

#include "tools/live/driver/live_device.h"

// Faults in how a driver runs commands, rather than in how it times them. Each test looks only at
// the status of events, so a driver whose counters tell the truth about such a fault stays clean.
namespace clwitness::live {

struct SchedulingTest {
  std::string_view id;
  std::string_view fault;  // a note for the verdict
  Feature needs;
  bool (*shows)(const LiveDevice& device);
};

std::span<const SchedulingTest> scheduling_tests();

bool can_run(const SchedulingTest& test, const LiveDevice& device);

// Runs one of the tests. Calls OpenCL.
bool shows_scheduling_fault(const LiveDevice& device, std::size_t test);

}  // namespace clwitness::live
