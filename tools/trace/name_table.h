#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "tools/trace/limits.h"

namespace clwitness {

// Gives equal names one entry in a list, so that a command needs only the entry's index.
template <typename Name>
class NameTable {
 public:
  explicit NameTable(std::vector<Name>& names) : names_(names) {}

  // Absent for a new name once the list is full.
  std::optional<std::uint16_t> id_of(Name name) {
    if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
    if (names_.size() >= limits::kNames) return std::nullopt;
    names_.push_back(name);
    return ids_[std::move(name)] = static_cast<std::uint16_t>(names_.size() - 1);
  }

 private:
  std::vector<Name>& names_;
  std::map<Name, std::uint16_t> ids_;
};

}  // namespace clwitness
