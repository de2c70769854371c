#pragma once

#include <cstdint>
#include <unordered_map>

namespace clwitness::layer {

// Chooses the commands that get an event of the layer's, for one thread.
//
// Each choice is an independent draw, so no loop can fall in step with it. A kind of command is
// always chosen its first few times, and its chance then falls towards one in N as it proves
// common, so that a rare kind is timed often enough to be judged.
class Sampler {
 public:
  Sampler(std::uint32_t one_in, std::uint64_t seed) : one_in_(one_in), random_(seed) {}

  bool takes_all() const { return one_in_ == 1; }
  // `kind` stands for a kernel or a function on one device, and is never 0.
  bool choose(std::uint64_t kind);

 private:
  std::uint32_t one_in_;
  std::uint64_t random_;
  // Spares a run of one common kind the map.
  std::uint64_t common_kind_ = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> times_seen_;
};

}  // namespace clwitness::layer
