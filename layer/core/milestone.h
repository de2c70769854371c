#pragma once

namespace clwitness {

// How far a process came. The library appends each, once, to the file that this variable names, so
// that `clwitness run` can say why it has no trace.
inline constexpr char kMilestonesVariable[] = "CLWITNESS_MILESTONES";

enum class Milestone : char {
  kAttached = 'A',
  kFoundDevice = 'D',
  kFoundNoGpu = 'G',
  kFoundNoDevice = 'N',  // of another type
  kMadeTrace = 'T',
  kCouldNotWrite = 'W',
};

namespace layer {

void reach(Milestone milestone) noexcept;

}  // namespace layer
}  // namespace clwitness
