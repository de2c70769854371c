#pragma once

#include <algorithm>
#include <map>
#include <span>

#include "tools/clock/clock_description.h"
#include "tools/findings/calibration.h"
#include "tools/findings/finding.h"
#include "tools/model/trace_info.h"

namespace clwitness {

enum class Verdict : std::uint8_t { kClean, kInconclusive, kSuspect, kFaulty };

std::string_view verdict_name(Verdict verdict);

// How far one counter of one command type can be trusted.
struct Trust {
  enum class State : std::uint8_t { kNoEvidence, kGood, kSuspect, kBad };

  State state = State::kNoEvidence;
  std::uint64_t checked = 0;  // readings
  std::uint64_t wrong = 0;    // of those, how many a finding covers
  // When kGood: the largest error that any reading can have, inside its host window.
  std::int64_t margin_ns = 0;
  std::string rule;  // when kSuspect or kBad
};

using TrustTable = std::map<CommandType, std::array<Trust, kCounterCount>>;

struct DeviceVerdict {
  Device device;
  Verdict verdict = Verdict::kInconclusive;
  // The host windows were close enough to clear the device, were there no findings.
  bool enough_evidence = false;
  CommandCounts commands;
  bool profiling_asked = false;   // by the program, on some queue
  bool profiling_forced = false;  // by the layer, on some queue
  TrustTable trust;
  ClockDescription clock;  // the kernels', if there are any
  std::vector<ClockDescription> other_clocks;
  std::vector<std::string> notes;  // what could not be checked, and why
  std::optional<Calibration> calibration;
  // Of a SYCL device in a RunVerdict: the index of the OpenCL device that it runs on.
  std::optional<std::size_t> beneath;

  // The clock that stamps this counter of this command type.
  const ClockDescription& clock_of(CommandType type, Counter counter = kStart) const {
    for (const ClockDescription& other : other_clocks) {
      if (has(other.counters, counter) && std::ranges::count(other.types, type) > 0) return other;
    }
    return clock;
  }
};

// By the gravest finding that is not ignored.
Verdict verdict_on(std::span<const Finding> findings, bool enough_evidence);

// Shows a finding in the device's trust table.
void mark_in_trust(const Finding& finding, TrustTable& trust);

}  // namespace clwitness
