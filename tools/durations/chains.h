#pragma once

#include <array>
#include <vector>

#include "tools/durations/bounds.h"
#include "tools/durations/busy_stretch.h"

namespace clwitness::durations {

// Shares out the time that one device's counters leave unexplained.
//
// A chain is a run of commands that ran one after the other. A command in it can have run longer
// than reported only in the gaps to its two neighbours, or in the part of the chain's host window
// that lies outside its first START and last END. So a kernel in a batch is bounded nearly as
// tightly as one that was waited for alone, given that no neighbour is reported too long.
//
// An in-order queue makes a chain for certain. Other commands are chained only on a device that
// seems to run one at a time. That is a guess, which the gaps bear out only when they are small.
class Chains {
 public:
  explicit Chains(std::vector<RowBounds>& bounds) : bounds_(bounds) {}

  void add(const BusyStretch& stretch);
  // One of these must follow, before the stretch forgets its launches.
  void keep_open();
  void close_all();

 private:
  static constexpr std::size_t kMaxOpen = 32;

  struct Chain {
    const Launch* last = nullptr;
    Launch kept;  // where `last` points between two parts of a stretch
    // The gap before `last`, unless its row was charged for it with the launch before.
    double before = 0;
    double warm_before = 0;

    HostTime ready = 0;
    HostTime done = 0;
    DeviceTime start = 0;
    std::int64_t span = 0;
    std::int64_t warm_up = 0;  // before the chain's START, when that is a first launch's
    bool inferred = false;
    std::vector<std::size_t> rows;
  };

  // Bit n: the row has a launch, or a warm launch, in chain n.
  struct Membership {
    std::uint32_t any = 0;
    std::uint32_t warm = 0;
  };

  Chain* chain_for(const Launch& launch);
  void open(const Launch& launch);
  void extend(Chain& chain, const Launch& launch);
  void charge_last(Chain& chain, double after, bool aside);
  void close(Chain& chain);

  std::vector<RowBounds>& bounds_;  // by row
  std::vector<Membership> memberships_;
  std::array<Chain, kMaxOpen> chains_;
  std::size_t used_ = 0;  // the chains from here on are closed
  // The device has run commands side by side, so one does not explain why another waited.
  bool concurrent_ = false;
};

}  // namespace clwitness::durations
