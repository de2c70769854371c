#pragma once

#include "tools/report/reported_trace.h"

namespace clwitness {

// In-order queues that make the host wait once they hold `depth` unfinished commands.
struct BackPressure {
  std::uint64_t calls = 0;
  double time = 0;
  std::int64_t depth = 0;

  void add(const ReportedTrace& trace);
};

}  // namespace clwitness
