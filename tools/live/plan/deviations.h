#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "tools/model/command_type.h"

namespace clwitness::live {

// Where a run differs from what was asked of it.
struct Deviations {
  // Commands that were not run, by reason and type.
  std::map<std::pair<std::string, CommandType>, std::uint64_t> omitted;
  // Sentences on what was run in another form.
  std::set<std::string> changes;

  void omit(CommandType type, std::string reason, std::uint64_t count = 1) {
    omitted[{std::move(reason), type}] += count;
  }
};

}  // namespace clwitness::live
