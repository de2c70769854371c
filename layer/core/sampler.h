#pragma once

#include <cstdint>
#include <unordered_map>

#include "layer/core/budget.h"

namespace clwitness::layer {

// What is to become of one command.
struct Choice {
  bool recorded = true;    // or else only counted
  bool gets_event = true;  // if it has none
  std::uint32_t odds = 0;  // as in the schema's Enqueue
};

// Chooses the commands that are recorded and timed, for one thread.
//
// The budget draws once for a whole cluster, so that a timed command has timed neighbours to be
// judged by. CLWITNESS_SAMPLE draws for each command. No loop can fall in step with either. A kind
// of command is always chosen its first few times, and its chance falls to that of the rest only as
// it proves common.
class Sampler {
 public:
  Sampler(std::uint32_t one_in, std::uint64_t seed)
      : share_(one_in != 0 ? 1.0 / one_in : 0), random_(seed) {}

  void begin_cluster(const Chances& chances);
  // Whether commands of this cluster may be only counted.
  bool leaves_out() const { return draw_ >= chances_.host_times; }

  bool adds_events() const { return share_ != 0; }

  // `kind` stands for a kernel or a function on one device, and is never 0.
  Choice choose(std::uint64_t kind, bool has_event) {
    return takes_all_ ? Choice{} : draw(kind, has_event);
  }

 private:
  Choice draw(std::uint64_t kind, bool has_event);
  double uniform();

  bool takes_all_ = false;
  double share_;
  double draw_ = 0;
  Chances chances_;
  std::uint64_t random_;
  // Spares a run of one kind the map.
  std::uint64_t latest_kind_ = 0;
  double* latest_times_seen_ = nullptr;
  std::unordered_map<std::uint64_t, double> times_seen_;
};

}  // namespace clwitness::layer
