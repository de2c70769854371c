#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "tools/base/distribution.h"
#include "tools/report/command_row.h"

// Many drivers compile or load a kernel only when it is first launched.
namespace clwitness {

// The time that launches of one kernel took to get going, less any wait for other commands.
struct LaunchCosts {
  Distribution first;
  Distribution later;
};

using FirstLaunches = std::map<CommandKind, LaunchCosts>;

void merge_first_launches(FirstLaunches& run, const FirstLaunches& file,
                          const std::vector<std::size_t>& devices);

class FirstLaunchesBuilder {
 public:
  // Takes every launch. It is cold if it is the first of its build of the kernel, or the first with
  // its work-group size, for which some drivers compile again.
  bool is_cold(const CommandRow& row);
  // `ready` is what Dependencies::add returned.
  void add(const CommandRow& row, HostTime ready, bool cold);

  FirstLaunches result(const CommandKinds& kinds) const;

 private:
  // The kind, the program, the build and the local size.
  using Launch =
      std::tuple<std::uint32_t, std::uint64_t, std::uint64_t, std::vector<std::uint64_t>>;

  std::set<Launch, std::less<>> launched_;
  std::vector<LaunchCosts> costs_;
};

}  // namespace clwitness
