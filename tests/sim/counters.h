#pragma once

#include "tests/sim/command.h"

namespace clwitness::sim {

// What the driver says of one counter of a completed command: the truth, bent by the command's
// modes. An empty `value` with CL_SUCCESS leaves the caller's output unwritten.
struct Answer {
  cl_int result = CL_SUCCESS;
  std::optional<std::uint64_t> value;
};

Answer answer_query(Command& command, Counter counter);

}  // namespace clwitness::sim
