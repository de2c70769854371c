#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace clwitness::bench {

// A work size. An empty local one is left to the driver.
using Sizes = std::vector<std::uint64_t>;

std::uint64_t work_items(std::span<const std::uint64_t> sizes);

// The driver's choice, and a spread of the sizes that divide `global`, up to `most_items` in all
// and `most_each` in each dimension.
std::vector<Sizes> local_sizes_to_try(const Sizes& global, std::uint64_t most_items,
                                      std::span<const std::uint64_t> most_each);

}  // namespace clwitness::bench
