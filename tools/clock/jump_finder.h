#pragma once

#include <deque>

#include "tools/clock/offset_history.h"
#include "tools/clock/track.h"

namespace clwitness {

// Tells jumps of a device's clock from wrong readings. A conflict proves only that one of two
// readings is wrong: when later commands side with the old offset it was the outlier, and when
// they keep siding with the outlier the clock has jumped.
class JumpFinder {
 public:
  explicit JumpFinder(const ClockModel& clock) : clock_(clock) {}

  // In order of enqueue. Before a command `after_gap`, the device had work that was not recorded.
  void add(const CommandTimes& times, bool after_gap);
  OffsetHistory finish();

 private:
  // Where one command's first reading puts the clock.
  struct Sighting {
    Stamp stamp;
    DeviceTime last_reading = 0;  // of its command
    // How long the device may have been without work before it; 0 when surely busy.
    std::int64_t idle_before = 0;
  };

  void choose_seed();
  void drain();
  void consider(const Sighting& sighting);
  void accept(const Sighting& sighting);
  void resolve_outliers();
  bool expose_recent();
  // How the device's clock lost time without running backwards, if it did.
  enum class Loss : std::uint8_t { kNone, kWhileBusy, kUnexplained, kWhileIdle };
  Loss loss_between(const Sighting& before, const Sighting& sighting,
                    const Conflict& conflict) const;
  bool is_wrap(const Conflict& conflict) const;
  void classify_losses();
  void add_jump(const Sighting& sighting, const Conflict& conflict);

  const ClockModel& clock_;
  OffsetHistory history_;
  HostTime last_returned_ = kNoTime;
  HostTime last_done_ = kNoTime;

  std::deque<Sighting> waiting_;
  Track settled_;                // of accepted sightings that are beyond recall
  std::deque<Sighting> recent_;  // accepted, but not yet settled
  Track current_;                // of both
  std::vector<Sighting> outliers_;
  std::size_t undecided_ = 0;  // sightings since the first outlier that fit either side
  JumpSummary unexplained_losses_;
  std::uint64_t losses_while_busy_ = 0;
  std::int64_t longest_idle_counted_ = 0;
  std::int64_t longest_idle_lost_ = 0;
};

}  // namespace clwitness
