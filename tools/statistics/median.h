#pragma once

#include <algorithm>
#include <vector>

namespace clwitness {

// Of at least one value. Of an even number, the upper of the middle two.
inline double middle_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace clwitness
