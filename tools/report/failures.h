#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tools/table/observer.h"

// Calls that returned an error, and commands that ended in one. Programs often ignore both.
namespace clwitness {

struct FailureKind {
  std::string function;  // empty in an imported table
  std::string kernel;
  std::string error;
  bool refused = true;  // by the call; otherwise the command was accepted, and failed later

  auto operator<=>(const FailureKind&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The details are those of the first.
struct FailureCount {
  std::uint64_t count = 0;
  HostTime first = kNoTime;
  std::uint64_t program = 0;
  std::uint64_t bytes = 0;
  std::vector<std::uint64_t> global_size;
  std::vector<std::uint64_t> local_size;
};

class Failures {
 public:
  // Each takes successes too.
  void add(const Command& command);
  void add(const Call& call);

  void merge(const Failures& other);

  const std::map<FailureKind, FailureCount>& counts() const { return counts_; }

 private:
  void add(FailureKind kind, const FailureCount& more);

  std::map<FailureKind, FailureCount> counts_;
};

}  // namespace clwitness
