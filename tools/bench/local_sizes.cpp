#include "tools/bench/local_sizes.h"

#include <algorithm>
#include <numeric>

namespace clwitness::bench {

std::uint64_t work_items(std::span<const std::uint64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{1}, std::multiplies());
}

std::vector<Sizes> local_sizes_to_try(const Sizes& global, std::uint64_t most_items,
                                      std::span<const std::uint64_t> most_each) {
  // Each size takes a process and a build, so with several shapes for a total the steps are wider.
  const std::uint64_t step = std::ranges::count(global, 1U) + 1 >= std::ssize(global) ? 2 : 4;
  std::vector<Sizes> found = {{}};
  for (std::uint64_t total = 4; total < most_items * step; total *= step) {
    for (std::uint64_t width = total; width >= (step == 2 ? total : 4); width /= step) {
      Sizes local;
      for (std::size_t i = 0; i < global.size(); ++i) {
        std::uint64_t size = std::min(total, most_items) / work_items(local);
        size = std::max<std::uint64_t>(std::min({size, most_each[i], i == 0 ? width : size}), 1);
        while (global[i] % size != 0) --size;
        local.push_back(size);
      }
      if (std::ranges::count(found, local) == 0) found.push_back(local);
    }
  }
  return found;
}

}  // namespace clwitness::bench
