#pragma once

#include <vector>

#include "tools/durations/launch.h"
#include "tools/verdict/durations.h"

namespace clwitness::durations {

inline constexpr double kHonestDrift = kProofDriftPpm * 1e-6;

// How long some launches took by the driver, and for how long the host leaves room.
struct Evidence {
  std::uint64_t launches = 0;
  double reported = 0;
  double windows = 0;  // their host windows, added up
  double room = 0;     // their durations, and the unexplained time beside them

  void add(const Launch& launch, double unexplained) {
    ++launches;
    reported += static_cast<double>(launch.duration);
    windows += static_cast<double>(launch.window());
    room += static_cast<double>(launch.duration) + unexplained;
  }
};

// What the host's clock shows of the true total of one row.
class RowBounds {
 public:
  // Every command of the row that ran.
  void add(const Command& command, const Launch& launch);
  void add_skipped(std::uint64_t count);

  // The row as it stands before any finding. `tick` is the device clock's. Without
  // `trust_neighbours`, the counters of other commands can confirm it, but tighten no other bound.
  DurationRow result(const Row& row, double tick, bool trust_neighbours) const;

  // Of the timed launches alone.
  Confirmation confirmation(const Row& row, double tick) const;

  // Replaces the total by the host's, if the commands were run alone.
  void use_host_total(DurationRow& result) const;

  std::uint64_t not_isolated() const { return count_ - isolated_; }

  // Chains fills these in, for the launches that fit their windows.
  Evidence all;
  Evidence warm;          // first launches aside
  double overlap = 0;     // with neighbours on an in-order queue
  double overfill = 0;    // by which its chains are longer than their host windows
  bool inferred = false;  // some neighbour was on another queue

 private:
  void cover_window(const Launch& launch);

  std::uint64_t count_ = 0;
  std::uint64_t timed_ = 0;
  std::uint64_t shared_ = 0;
  double total_ = 0;
  bool unbounded_ = false;

  // The union of the host windows, taken on each in-order queue by itself.
  double covered_ = 0;
  std::vector<std::pair<std::uint32_t, HostTime>> covered_until_;
  double untimed_windows_ = 0;

  std::uint64_t isolated_ = 0;
  double host_total_ = 0;
  double host_error_ = 0;
  double seen_running_ = 0;
};

}  // namespace clwitness::durations
