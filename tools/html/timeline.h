#pragma once

#include "tools/report/question.h"

// One process's threads and queues, in a size that does not grow with the trace.
namespace clwitness {

// A call, a command, or several short neighbours merged into one.
struct Slice {
  enum class Style : std::uint8_t {
    kCall,
    kBlockedCall,
    kOpenCall,  // it never returned
    kMeasured,
    kCorrected,
    kIsolated,
    kUntimed,      // the host window of a command without counters
    kDiscredited,  // the host window of a command with wrong ones
    kPending,
    kRegion,
    kIdle,  // named after its cause
  };

  HostTime start = 0;
  HostTime end = 0;
  std::int64_t filled = 0;    // the merged slices' lengths, added up
  std::int64_t command = -1;  // a CommandId; -1 for other calls and for merged slices
  std::uint32_t name = 0;     // index into Timeline::names; of the longest, when merged
  std::uint32_t count = 1;
  Style style = Style::kCall;
  bool pinned = false;  // never merged
};

struct Lane {
  std::string label;
  std::string detail;  // the thread's or the device's name
  bool is_queue = false;
  std::vector<Slice> slices;  // by start
};

struct Timeline {
  std::vector<std::string> names;
  std::vector<Lane> lanes;
  // Neighbours that fit in this many nanoseconds may have been merged; 0 when none were.
  std::int64_t resolution = 0;
};

Timeline make_timeline(const ReportedTrace& trace);

}  // namespace clwitness
