#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace clwitness {

// Gives equal names one entry in a list, so that a command needs only the entry's index.
template <typename Name>
class NameTable {
 public:
  explicit NameTable(std::vector<Name>& names) : names_(names) {}

  std::uint32_t id_of(const Name& name) {
    const auto [entry, is_new] = ids_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return entry->second;
  }

 private:
  std::vector<Name>& names_;
  std::map<Name, std::uint32_t> ids_;
};

}  // namespace clwitness
