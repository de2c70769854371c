#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tools/model/command.h"

// The kinds of contradiction. Each holds every term of its inequality, so that it can be checked
// without the trace.
namespace clwitness {

// One of the driver's numbers, with the host window in which its moment must lie.
struct WitnessStamp {
  std::optional<CommandId> command;  // absent for a reading of clGetDeviceAndHostTimer
  CommandType type = 0;
  std::string name;  // the kernel's
  std::uint32_t thread = 0;
  Counter counter = kQueued;
  Reading reading;
  HostTime earliest = kNoTime;
  HostTime latest = kNoTime;
};

// What drivers give when they have no time to give.
constexpr bool is_blank(DeviceTime value) { return value == 0 || value == ~DeviceTime{0}; }

// No clock that counts nanoseconds is this far off. OpenCL sets no bound: this one is ours.
inline constexpr std::int64_t kProofDriftPpm = 10'000;

// The error that an honest clock is granted between two readings.
struct Tolerance {
  double scale = 1;  // nanoseconds in one count; not 1 once a wrong unit is proven
  std::int64_t drift_ppm = kProofDriftPpm;
  std::int64_t tick_ns = 0;         // for each reading
  std::int64_t disturbance_ns = 0;  // by which a system clock was stepped or slewed meanwhile
};

// A complete command on a profiled queue has no value for this counter.
struct MissingCounter {
  WitnessStamp counter;
};

// A queue could be created only without CL_QUEUE_PROFILING_ENABLE.
struct RefusedProfiling {
  std::int32_t error = 0;
};

// Two queries of one counter of a complete command gave different values.
struct ChangedCounter {
  WitnessStamp first;
  WitnessStamp second;
};

// `later` cannot have come before `earlier`, yet
//   earlier - later > tick + disturbance.
struct WrongOrder {
  enum class Reason : std::uint8_t {
    kStates,          // they are counters of one command
    kWaitList,        // the earlier command is in the later one's wait list
    kBarrierBetween,  // a barrier lies between the two
    kAllEarlier,      // the later one is a marker or barrier without a wait list
  };

  WitnessStamp earlier;
  WitnessStamp later;
  Reason reason = Reason::kStates;
  Tolerance tolerance;
};

// No honest clock puts both readings inside their windows: with span = second - first,
//   first.earliest + span - drift * |span| > second.latest + 2 * tick + disturbance.
// The span is negative when the driver counted too little time, from `second` to `first`.
struct OutsideWindow {
  WitnessStamp first;
  WitnessStamp second;
  Tolerance tolerance;
  // `first.earliest` is when the host set a user event that the command waits for.
  bool after_user_event = false;
};

// As OutsideWindow, where one reading is 0 or all ones, or the two are equal.
struct FixedValue {
  WitnessStamp first;
  WitnessStamp second;
  Tolerance tolerance;
};

// The host saw the kernel running at `start.latest` and again at `end.earliest`, yet
//   (end - start) * (1 + drift) + 2 * tick + disturbance < end.earliest - start.latest.
struct DurationBelowBound {
  WitnessStamp start;
  WitnessStamp end;
  Tolerance tolerance;
};

// The remaining kinds are strong evidence, but an honest driver could give them: they never verify.

// The durations of commands on one in-order queue add up to more than the time around them.
struct OverlappingWork {
  std::vector<WitnessStamp> stamps;  // START and END of two that overlap
  std::int64_t total_ns = 0;
  std::int64_t around_ns = 0;
};

// A duration is far shorter than the host's wait for it.
struct UnexplainedWait {
  WitnessStamp start;
  WitnessStamp end;
  std::int64_t waited_ns = 0;
};

// Two markers of an in-order queue lie closer together than the work between them.
struct CloseMarkers {
  WitnessStamp first;
  WitnessStamp second;
  std::int64_t work_ns = 0;
};

// The counters move in ticks that are far coarser than advertised.
struct CoarseTick {
  std::int64_t observed_ns = 0;
  std::uint64_t advertised_ns = 0;
};

using Contradiction = std::variant<MissingCounter, RefusedProfiling, ChangedCounter, WrongOrder,
                                   OutsideWindow, FixedValue, DurationBelowBound, OverlappingWork,
                                   UnexplainedWait, CloseMarkers, CoarseTick>;

}  // namespace clwitness
