#pragma once

#include "tools/render/document.h"
#include "tools/timing/total.h"

namespace clwitness {

// "<=" or "~" before a total that is no measurement.
inline std::string_view mark_of(const Total& total) {
  return total.is_bound() ? kAtMost : total.is_estimate() ? kAbout : "";
}

inline Tone tone_of(DurationState state) {
  return state == DurationState::kWrong         ? Tone::kBad
         : state == DurationState::kUnconfirmed ? Tone::kPlain
                                                : Tone::kGood;
}

// What a total rests on: "measured", "host bound", "measured, sampled".
inline std::string basis_of(const Total& total) {
  const char* basis = !total.time()         ? "unknown"
                      : total.is_bound()    ? "host bound"
                      : total.isolated > 0  ? "isolated"
                      : total.corrected > 0 ? "corrected"
                                            : "measured";
  return basis + std::string(total.is_estimate() ? ", sampled" : "");
}

}  // namespace clwitness
