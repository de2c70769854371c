#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/report/command_row.h"
#include "tools/table/observer.h"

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
  std::string process;
  std::string file;
  std::vector<std::string> names;
  std::vector<Lane> lanes;
  // Neighbours that fit in this many nanoseconds may have been merged; 0 when none were.
  std::int64_t resolution = 0;
};

class TimelineBuilder {
 public:
  TimelineBuilder(const FileVerdict& file, const CommandKinds& kinds);

  void add(const CommandRow& row, bool blocked);
  void add(const Call& call, bool blocked);
  void add(const RegionSpan& span);

  Timeline result();

 private:
  std::uint32_t name_number(std::string_view name);
  std::uint32_t kind_name(std::uint32_t kind);
  Lane& thread_lane(std::uint32_t thread);
  Lane& queue_lane(const Queue& queue);
  void add_execution(const CommandRow& row);
  void push(Lane& lane, Slice slice);
  void coarsen();
  std::vector<Lane*> lanes();

  const FileVerdict& file_;
  const CommandKinds& kinds_;
  std::vector<CommandId> witnesses_;  // sorted
  Timeline timeline_;
  std::map<std::string, std::uint32_t, std::less<>> name_numbers_;
  std::map<std::pair<std::uint32_t, std::size_t>, Lane> regions_;  // by thread and depth
  std::map<std::uint32_t, Lane> threads_;
  std::map<std::uint32_t, Lane> queues_;
  std::vector<std::optional<std::uint32_t>> kind_names_;
  std::size_t slices_ = 0;
  std::size_t pinned_ = 0;
  bool in_detail_ = true;  // the latest command was pinned
};

}  // namespace clwitness
