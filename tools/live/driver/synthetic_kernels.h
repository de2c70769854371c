#pragma once

#include <cstdint>
#include <string_view>

#include "tools/live/plan/plan.h"

namespace clwitness::live {

// The only kernels that a plan ever runs. One work-item spins, so that the launch size and the
// duration can be chosen apart. The store is there to keep the loop; it all but never happens.
inline constexpr std::string_view kEmptyKernelSource = "kernel void empty(void) {}";
inline constexpr std::string_view kSpinKernelSource =
    "kernel void spin(global uint *out, uint n) {\n"
    "  if (get_global_id(0) | get_global_id(1) | get_global_id(2)) return;\n"
    "  uint x = n;\n"
    "  for (uint i = 0; i < n; i++) x = x * x + i;\n"
    "  if (x == 0xdeadbeef) *out = x;\n"
    "}";

// How fast one device runs them, by the host's clock.
struct Speed {
  double ns_per_iteration = 1;
  double ns_per_work_item = 0;

  // What `spin` must be given for the action to last its duration; 0 stands for `empty`.
  std::uint32_t iterations(const Action& action) const;
};

}  // namespace clwitness::live
