#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <optional>

namespace clwitness {

// Finds rows by their `id`, in memory that grows only with the breaks in the numbering.
class RowIndex {
 public:
  std::optional<std::uint64_t> find(std::uint64_t id) const {
    const auto after = runs_.upper_bound(id);
    if (after == runs_.begin()) return std::nullopt;
    const auto& [first_id, run] = *std::prev(after);
    return id - first_id < run.length ? std::optional(run.first_row + id - first_id) : std::nullopt;
  }

  void add(std::uint64_t id, std::uint64_t row) {
    if (id > 0 && row > 0 && find(id - 1) == row - 1) {
      ++std::prev(runs_.upper_bound(id))->second.length;
    } else {
      runs_[id] = {row, 1};
    }
  }

 private:
  struct Run {
    std::uint64_t first_row;
    std::uint64_t length;
  };
  std::map<std::uint64_t, Run> runs_;  // by first id
};

}  // namespace clwitness
