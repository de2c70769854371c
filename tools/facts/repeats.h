#pragma once

#include <array>
#include <vector>

#include "tools/clock/stamp.h"

namespace clwitness {

// Finds the recent command, on any queue, whose START and END a command repeats. Either the two ran
// as one batch that the driver timed once, or the later one's counters are stale.
class Repeats {
 public:
  // The first command that had this START and END; null if that is this one, which is then
  // remembered. Valid until the next call.
  const CommandTimes* find_or_add(const CommandTimes& times) {
    const DeviceTime start = times.values[kStart];
    std::uint64_t& newest = newest_[start * 0x9e3779b97f4a7c15U >> (64 - kBucketBits)];
    // Times that move on are the rule, and need no look-up.
    if (added_ == 0 || device_gap(latest_start_, start) > 0) {
      latest_start_ = start;
    } else {
      for (std::uint64_t at = newest; at != 0 && added_ - at < kRemembered; at = entry(at).older) {
        const CommandTimes& other = entry(at).times;
        if (other.values[kStart] == start && other.values[kEnd] == times.values[kEnd])
          return &other;
      }
    }
    if (entries_.size() < kRemembered) entries_.emplace_back();
    entry(++added_) = {times, newest};
    newest = added_;
    return nullptr;
  }

 private:
  static constexpr std::size_t kRemembered = 512;
  static constexpr int kBucketBits = 10;

  // Entries are numbered from 1, and chained within their bucket.
  struct Entry {
    CommandTimes times;
    std::uint64_t older = 0;
  };

  Entry& entry(std::uint64_t number) { return entries_[(number - 1) % kRemembered]; }

  std::vector<Entry> entries_;
  std::array<std::uint64_t, 1U << kBucketBits> newest_ = {};
  std::uint64_t added_ = 0;
  DeviceTime latest_start_ = 0;
};

}  // namespace clwitness
