#pragma once

#include "tests/workload/worker.h"

// A few commands in one pattern. A step leaves nothing unfinished behind.
struct Step {
  const char* name;
  void (*run)(struct Worker* worker);
  bool by_default;
  const char* summary;
};

// Ends with an entry that has no name.
extern const struct Step kSteps[];

void run_random_graph(struct Worker* worker);
