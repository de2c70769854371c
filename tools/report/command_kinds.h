#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "tools/model/command.h"

namespace clwitness {

// A program can make up any number of kernel names. Those past the limit share one kind.
inline constexpr std::size_t kMaxKinds = 4096;
inline constexpr char kOtherKernels[] = "(other kernels)";

// Numbers the kinds of one file from 0, so that the work on each command compares no text.
class CommandKinds {
 public:
  std::uint32_t number_of(const Shape* shape);

  const CommandKind& operator[](std::uint32_t number) const { return kinds_[number]; }
  const std::string& phrase(std::uint32_t number) const { return phrases_[number]; }

 private:
  std::deque<CommandKind> kinds_;
  std::deque<std::string> phrases_;
  std::map<CommandKind, std::uint32_t> numbers_;
  std::unordered_map<const Shape*, std::uint32_t> recent_;
};

// The entry of `kind` in a table that is bounded like the kinds of one file.
template <typename Value>
Value& entry_of(std::map<CommandKind, Value>& table, CommandKind kind) {
  if (table.size() >= kMaxKinds && !table.contains(kind)) {
    kind = {kind.device, kNdRangeKernel, kOtherKernels};
  }
  return table[kind];
}

}  // namespace clwitness
