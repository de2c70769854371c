#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "tools/import/row.h"

namespace clwitness {

// Gives the high bits back to counters that were printed with "%u". Otherwise they would fall back
// every 4.29 s, and the driver would be blamed.
class CutCounters {
 public:
  // Unless the tool is `known` for it, only a fall by half the range counts as a wrap.
  explicit CutCounters(bool known) : known_(known) {}

  void restore(Row& row) {
    for (const Row::Number& value : row.counters) wide_ |= value >= kRange;
    if (wide_) return;
    std::uint64_t before = last_row_;
    bool first = true;
    for (Row::Number& value : row.counters) {
      if (value.value_or(0) == 0) continue;
      const std::uint64_t allowed_fall = known_ && !first ? 0 : kRange / 2;
      const std::uint64_t least = before - std::min(before, allowed_fall);
      before = least + (value.value_or(0) - least) % kRange;
      if (before >= kRange && first_line_ == 0) first_line_ = row.line;
      if (std::exchange(first, false)) last_row_ = before;
      value = before;
    }
  }

  std::vector<std::string> notes() const {
    if (first_line_ == 0) return {};
    return {"The counters stay below 2^32 and fall back, first in line " +
            std::to_string(first_line_) +
            ". Took it that the logging tool cut the counters to 32 bits, and put the wraps back. "
            "An interval of over two seconds may be wrong by 4.29 s or a multiple."};
  }

 private:
  static constexpr std::uint64_t kRange = std::uint64_t{1} << 32;

  bool known_;
  bool wide_ = false;
  std::uint64_t last_row_ = 0;  // its first counter
  std::uint64_t first_line_ = 0;
};

}  // namespace clwitness
