#pragma once

#include <array>
#include <map>
#include <set>

#include "tools/base/distribution.h"
#include "tools/diagnoses/selected_trace.h"

// What one process spent its time on, reduced to the few sums that a comparison needs.
namespace clwitness {

enum RunTotal : std::uint8_t { kWallTotal, kBusyTotal, kBlockedTotal, kBuildTotal, kRunTotals };

// What a row of a comparison adds up: a total of the run, or else the commands of a region, of a
// kind, of a kind in a region, or of a kind's variant.
struct Subject {
  RunTotal total = kRunTotals;
  std::string region;  // an outermost one
  std::optional<CommandKind> kind;
  std::optional<Variant> variant;

  bool operator<(const Subject& other) const {
    return std::tie(total, region, kind, variant) <
           std::tie(other.total, other.region, other.kind, other.variant);
  }
};

// Nanoseconds by one clock.
struct Measure {
  double total = 0;
  // The total, had each launch taken the lower or the upper quartile of its variant.
  double quick = 0;
  double slow = 0;
  bool known = true;

  Measure& operator+=(const Measure& other);
};

// The cost of one subject. Those of processes add up.
struct Cost {
  Total commands;
  Measure time;  // by the believed durations
  Measure host;  // by the host's windows
  // How long the host was blocked inside those windows, and the part of it with nothing running.
  double waited = 0;
  double unexplained = 0;

  Cost& operator+=(const Cost& other);
};

// What else may differ between the sides, such as "local size", with the values seen.
using Traits = std::map<std::string_view, std::set<std::string>>;

// What is kept of a subject over all the runs of a side.
struct Details {
  Distribution each;  // believed durations
  Traits traits;

  void merge(const Details& other);
};

struct ProcessCosts {
  std::map<Subject, Cost> costs;
  std::map<Subject, Details> details;  // the wall time's traits are those of the process
};

ProcessCosts measure_costs(const SelectedTrace& trace);

}  // namespace clwitness
