#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "tools/live/plan/plan.h"

// The only kernels that a plan ever runs.
namespace clwitness::live {

inline constexpr std::string_view kEmptyKernelSource = "kernel void empty(void) {}";

// One work-item spins, so that the launch size and the duration can be chosen apart. The store is
// there to keep the loop; it all but never happens.
inline constexpr std::string_view kSpinKernelSource =
    "kernel void spin(global uint *out, uint n) {\n"
    "  if (get_global_id(0) | get_global_id(1) | get_global_id(2)) return;\n"
    "  uint x = n;\n"
    "  for (uint i = 0; i < n; i++) x = x * x + i;\n"
    "  if (x == 0xdeadbeef) *out = x;\n"
    "}";

// See handshake.h. The flag, the answer and its copy have a cache line each.
inline constexpr std::string_view kHandshakeKernelSource =
    "kernel void handshake(volatile global uint *words, uint turns, uint ticket) {\n"
    "  for (words[0] = ticket; turns > 0 && words[32] != ticket; turns--) {}\n"
    "  words[64] = words[32];\n"
    "}";

// How many turns of a loop take that long.
inline std::uint32_t turns_in(double nanoseconds, double ns_per_turn) {
  return static_cast<std::uint32_t>(std::clamp<double>(nanoseconds / ns_per_turn, 0, UINT32_MAX));
}

// How fast one device runs `spin`, by the host's clock.
struct Speed {
  double ns_per_iteration = 1;
  double ns_per_work_item = 0;

  // What `spin` must be given for the action to last its duration; 0 stands for `empty`.
  std::uint32_t iterations(const Action& action) const {
    const double launch = ns_per_work_item * static_cast<double>(volume(action.extent) - 1);
    return turns_in(static_cast<double>(action.duration) - launch, ns_per_iteration);
  }
};

}  // namespace clwitness::live
