#pragma once

#include <fmt/core.h>

#include "tools/base/distribution.h"
#include "tools/base/text.h"
#include "tools/diagnoses/diagnoses.h"
#include "tools/render/document.h"

// What the diagnoses share. Each is a query in a file of its own.
namespace clwitness {

// What happens this often is a habit of the program, and no accident of the machine.
inline constexpr std::uint64_t kRecurring = 4;

// From this many bytes on, a transfer's time is its copying and not its launch.
inline constexpr std::uint64_t kLargeTransfer = 1 << 20;

inline constexpr std::string_view kTimeAlone = "To time it alone: run --capture, then bench.";
inline constexpr std::string_view kTryLocalSizes =
    "To try local sizes: run --capture, then bench --local auto.";

// How one launch is cut into work-groups.
struct WorkGroups {
  double items = 0;  // 0 when the trace has no global size
  double size = 0;   // of a group: given, suggested by the driver, or else the most that it can be
  std::uint64_t limit = 0;          // of `size`, for this kernel
  std::uint64_t multiple = 0;       // of `size` that the device prefers; 0 when unknown
  std::uint32_t compute_units = 0;  // likewise
  // The groups that it can have at most. A CPU's driver may choose any small size.
  double most_groups = 0;

  bool fills_device() const { return compute_units != 0 && 2 * most_groups > compute_units; }
};

// The selected commands of one variant that are placed in time.
struct Launches {
  const Shape* shape = nullptr;
  CommandId first = kNoCommand;
  WorkGroups groups;
  double total = 0;
  double shared = 0;  // of that, beside a neighbour on the device
  bool warm = false;  // some were no first launches, and `durations` has only those
  Distribution durations;
};

// A sum of times, and the command of the largest.
struct Occurrences {
  std::uint64_t seen = 0;
  double count = 0;  // with the untimed ones that those stand for
  double time = 0;   // likewise
  CommandId largest = kNoCommand;
  double largest_time = -1;

  void add(CommandId id, double part, double weight) {
    if (weight == 0) return;
    ++seen;
    count += weight;
    time += part * weight;
    if (part > largest_time) std::tie(largest, largest_time) = std::pair(id, part);
  }
  double mean() const { return seen != 0 ? time / count : 0; }
  // "12,000", or "about 12,000".
  std::string count_text() const;
};

// One trace, as the queries see it.
class Inquiry {
 public:
  // Both must outlive this. Idle time and builds are added to `result`.
  Inquiry(const SelectedTrace& selected, Diagnoses& result);

  const SelectedTrace& trace;
  const Table& table;
  std::vector<Launches> launches;  // by Shape::variant
  // Of the host, before commands that a budget left out.
  std::vector<Interval> unrecorded_pauses;

  const Diagnoses& so_far() const { return result_; }
  bool is_cpu(const Shape& shape) const;

  // How long the device had nothing to run, for that cause, just before it ran this command.
  std::int64_t idle_before(CommandId id, IdleCause cause) const { return idle_before_[cause][id]; }
  // That time is divided among diagnoses, so that each moment has at most one: a pause of the host;
  // a wait for a flush, unknown if there was none; another long delay in the driver; and the rest,
  // which is what launching it cost.
  std::int64_t stall(CommandId id) const;
  Interval unflushed(CommandId id) const;
  std::int64_t held(CommandId id) const;
  std::int64_t launch_gap(CommandId id) const;

  void add(Occurrences& sum, CommandId id, double time) const {
    sum.add(id, time, trace.weight(id));
  }
  // Whether it is among the first commands after a wait, whose launches are part of the round trip.
  bool follows_wait(CommandId id) const;

  // "`blur`", or "READ_BUFFER".
  std::string name(CommandId id) const;
  // " at solver.py:42", " in region `step`", or nothing.
  std::string place(CommandId id) const;
  std::string region_name(RegionId region) const;

  // Fills in the file, and the time of its command unless it has one. Those of one id and subject
  // add up, under the words of the largest.
  void report(Diagnosis diagnosis) const;

 private:
  std::int64_t in_driver(CommandId id) const;
  void add_launches();
  void add_work_groups();
  void add_idle();
  void add_builds();

  Diagnoses& result_;
  IntervalSet building_;
  std::array<Column<std::int64_t>, kIdleCauses> idle_before_;
};

struct Query {
  DiagnosisPage page;
  void (*ask)(const Inquiry&);
};

extern const Query kSmallWorkGroups, kFewWorkGroups, kWaitPerLaunch, kLaunchBound, kHostStall,
    kLateSubmit, kMissingFlush, kQueuesNeverOverlap, kCallWaitsForKernel, kUnfinishedWork,
    kRepeatedBuild, kObjectChurn, kLeakedEvents, kSlowTransfer, kUnsteady;

// The value with the most time. There must be one.
template <typename Key>
const Occurrences& greatest(const std::map<Key, Occurrences>& all) {
  return std::ranges::max_element(all, {}, [](const auto& entry) { return entry.second.time; })
      ->second;
}

// The median over the mean, at most 1. A busy machine makes a few of many short times very long.
inline double usual_share(const Distribution& times) {
  return times.mean() > 0 ? std::min(static_cast<double>(times.median()) / times.mean(), 1.0) : 0;
}

}  // namespace clwitness
