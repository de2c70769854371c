#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/export/perfetto_writer.h"
#include "tools/model/trace_info.h"
#include "tools/table/intervals.h"

namespace clwitness {

// The tracks of one trace file, each declared when first needed.
class TimelineTracks {
 public:
  using TrackId = PerfettoWriter::TrackId;

  // Where a span goes. When too many overlap, there is room only for an instant at its beginning.
  struct Place {
    TrackId track = 0;
    bool fits = true;
  };

  TimelineTracks(PerfettoWriter& writer, const TraceInfo& info);

  Place call(std::uint32_t thread, Interval span);
  // Host bounds are kept apart from the commands whose counters are believed.
  Place command(const Queue& queue, bool host_bound, Interval span);
  // A track for each depth, since nested stays can begin at the same instant.
  TrackId regions(std::uint32_t thread, std::size_t depth);
  TrackId findings();

 private:
  // Tracks of one name, which Perfetto shows as one, for spans that overlap without nesting.
  struct Lanes {
    std::string name;
    std::vector<std::pair<TrackId, HostTime>> busy_until;
  };

  Place place(Lanes& lanes, Interval span);

  PerfettoWriter& writer_;
  const TraceInfo& info_;
  PerfettoWriter::ProcessTrack process_;
  std::map<std::uint32_t, TrackId> threads_;
  std::map<std::pair<std::uint32_t, std::size_t>, TrackId> regions_;
  Lanes table_calls_{"Host calls"};
  std::map<std::pair<std::uint32_t, bool>, Lanes> queues_;
  std::optional<TrackId> findings_;
};

}  // namespace clwitness
