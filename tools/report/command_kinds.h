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

// What the report adds up by: one kernel name, or one other type of command, on one device.
struct CommandKind {
  std::size_t device = 0;
  CommandType type = 0;
  std::string name;  // the kernel's

  auto operator<=>(const CommandKind&) const = default;  // NOLINT(modernize-use-nullptr)

  // A table need not say what its commands are.
  bool is_kernel() const { return type == 0 || class_of(type) == CommandClass::kKernel; }
  // The kernel's name, or "READ_BUFFER".
  std::string label() const;
  // For a sentence: "kernel `slow`", or "READ_BUFFER".
  std::string phrase() const;
};

// A program can make up any number of kernel names. Those past the limit share one kind.
inline constexpr std::size_t kMaxKinds = 4096;
inline constexpr char kOtherKernels[] = "(other kernels)";

// Numbers the kinds of one file from 0, so that the work on each command compares no text.
class CommandKinds {
 public:
  std::uint32_t number_of(const std::shared_ptr<const Shape>& shape);

  const CommandKind& operator[](std::uint32_t number) const { return kinds_[number]; }
  const std::string& phrase(std::uint32_t number) const { return phrases_[number]; }

 private:
  std::deque<CommandKind> kinds_;
  std::deque<std::string> phrases_;
  std::map<CommandKind, std::uint32_t> numbers_;
  // Holding the shapes keeps their addresses from being reused.
  std::unordered_map<std::shared_ptr<const Shape>, std::uint32_t> recent_;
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
