#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <vector>

#include "tools/check/selection.h"
#include "tools/report/command_row.h"
#include "tools/report/interval_union.h"

// "Where did the time go?": the whole run, from the first OpenCL call to the last.
namespace clwitness {

// Each moment goes to the first of these that applies to it, so the parts add up to the whole.
enum class RunPart : std::uint8_t {
  kBuilds,
  kKernels,
  kTransfers,      // and every other command that does work
  kFirstLaunches,  // in a call, while the driver gets a kernel ready for its first launch
  kOtherWaits,     // for commands that have no usable counters, or are not selected
  kDriver,         // in any other call
  kUnrecorded,     // recording was paused
  kOutside,
};

inline constexpr std::size_t kRunParts = 8;

// A time with no call in progress and no command known to run.
struct IdleGap {
  std::string process;
  HostTime start = 0;
  std::int64_t length = 0;
  std::string after;
  std::string before;
};

struct TimeBudget {
  std::array<double, kRunParts> parts{};
  std::vector<IdleGap> gaps;  // the longest first

  double operator[](RunPart part) const { return parts[static_cast<std::size_t>(part)]; }
  double total() const;
  void merge(const TimeBudget& other);
};

// Takes only what lies in the selected region, and cuts it to the selected time.
class TimeBudgetBuilder {
 public:
  TimeBudgetBuilder(const TraceInfo& info, const Selection& selection, const CommandKinds& kinds);

  // The command's own time. `cold_since` is when a kernel's first launch could have started.
  void add_execution(const CommandRow& row, HostTime cold_since);
  void add_enqueue(const CommandRow& row, HostTime returned, RunPart part);
  void add_call(std::string_view function, HostTime entered, HostTime returned, RunPart part);
  void add_pause(HostTime from, HostTime to);
  // A stay in the selected region, outside any other such stay.
  void add_stay(HostTime entered, HostTime left);

  TimeBudget result(const std::string& process);

 private:
  void add(RunPart part, HostTime start, HostTime end, std::string_view label = {});
  void add_labelled_call(std::string_view label, HostTime entered, HostTime returned, RunPart part);
  void add_oldest_stay();

  const TraceInfo& info_;
  const Selection& selection_;
  const CommandKinds& kinds_;
  IntervalUnion intervals_;
  HostTime first_ = Selection::kNoEnd;
  HostTime last_ = kNoTime;
  std::set<std::string, std::less<>> functions_;  // the labels of calls
  std::deque<IntervalUnion::Interval> cold_starts_;
  std::deque<IntervalUnion::Interval> stays_;  // they come ahead of their time
};

}  // namespace clwitness
