#pragma once

#include <optional>
#include <span>
#include <vector>

namespace clwitness {

// Whether identical launches get steadily slower or faster. Each series holds the durations of one
// variant, in order of time; their evidence is pooled.
//
// Returns the last duration over the first, along the trend and multiplied over the series: 0.5 is
// twice as fast in the end. Absent when chance explains the trend, or when it is under 2%.
std::optional<double> find_drift(std::span<const std::vector<double>> series);

}  // namespace clwitness
