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

// Neighbouring launches share their noise. This cuts a series into at most so many blocks of equal
// length, and gives the median of each.
inline std::vector<double> block_medians(const std::vector<double>& values, std::ptrdiff_t most) {
  const std::ptrdiff_t count = std::min(std::ssize(values), most);
  std::vector<double> medians(count);
  for (std::ptrdiff_t block = 0; block < count; ++block) {
    const auto edge = [&](std::ptrdiff_t at) {
      return values.begin() + std::ssize(values) * at / count;
    };
    medians[block] = middle_of({edge(block), edge(block + 1)});
  }
  return medians;
}

}  // namespace clwitness
