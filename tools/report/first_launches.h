#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "tools/base/distribution.h"
#include "tools/report/command_row.h"

// Many drivers compile or load a kernel only when it is first launched.
namespace clwitness {

// The time that launches of one kernel took to get going, less any wait for other commands.
struct LaunchCosts {
  Distribution first;  // one value a process
  Distribution later;
};

using FirstLaunches = std::map<CommandKind, LaunchCosts>;

void merge_first_launches(FirstLaunches& run, const FirstLaunches& file,
                          const std::vector<std::size_t>& devices);

class FirstLaunchesBuilder {
 public:
  // Takes a kernel launch, with what Dependencies::add returned. Returns whether it is the first.
  bool add(const CommandRow& row, HostTime ready);

  FirstLaunches result(const CommandKinds& kinds) const;

 private:
  struct Entry {
    bool launched = false;
    LaunchCosts costs;
  };

  std::vector<Entry> entries_;
};

}  // namespace clwitness
