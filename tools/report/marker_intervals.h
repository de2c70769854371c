#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/base/distribution.h"
#include "tools/report/command_row.h"
#include "tools/report/recent_queues.h"

// Programs time a stretch of work by the ENDs of a marker before it and a marker after it, or
// of two barriers. A SYCL profiling tag is one or the other.
namespace clwitness {

struct MarkerPairKind {
  enum class Trusted : std::uint8_t { kYes, kUnchecked, kCorrected, kNo };

  std::size_t device = 0;
  CommandType type = kMarker;  // of both
  std::string around;          // the commands between the markers
  Trusted trusted = Trusted::kYes;
  std::string rule;  // the finding against the markers, if any

  auto operator<=>(const MarkerPairKind&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct MarkerPairs {
  std::uint64_t count = 0;
  Distribution intervals;  // host bounds, when the markers are not trusted
  Distribution work;       // the believed time of the commands between them
};

using MarkerIntervals = std::map<MarkerPairKind, MarkerPairs>;

void merge_marker_intervals(MarkerIntervals& run, const MarkerIntervals& file,
                            const std::vector<std::size_t>& devices);

class MarkerIntervalsBuilder {
 public:
  MarkerIntervalsBuilder(const FileVerdict& file, const CommandKinds& kinds)
      : file_(file), kinds_(kinds) {}

  // Takes every command.
  void add(const CommandRow& row);

  const MarkerIntervals& result() const { return intervals_; }

 private:
  // A marker, and what its queue has been given since.
  struct Opening {
    HostTime entered = kNoTime;
    DeviceTime reading = 0;
    Placement placement;
    std::optional<std::uint32_t> first_kind;
    bool mixed = false;
    bool all_timed = true;
    double work = 0;
  };

  void close(const Opening& opening, const CommandRow& marker);
  std::optional<std::int64_t> believed_interval(const Opening& opening,
                                                const CommandRow& marker) const;

  const FileVerdict& file_;
  const CommandKinds& kinds_;
  RecentQueues<std::map<CommandType, Opening>> openings_;
  MarkerIntervals intervals_;
};

}  // namespace clwitness
