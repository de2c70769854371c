#pragma once

#include "tools/diagnoses/selected_trace.h"

namespace clwitness {

// In-order queues that make the host wait once they hold `depth` unfinished commands.
struct BackPressure {
  std::uint64_t calls = 0;
  double time = 0;
  std::int64_t depth = 0;

  void add(const SelectedTrace& trace);
};

}  // namespace clwitness
