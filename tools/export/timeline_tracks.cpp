#include "tools/export/timeline_tracks.h"

#include <fmt/core.h>

#include "tools/export/exporter.h"

namespace clwitness {
namespace {

constexpr std::size_t kMaxTimelineLanes = 32;

std::string process_title(const Process& process) {
  if (!process.rank) return process.program;
  return fmt::format("{} (rank {} on {})", process.program, *process.rank, process.host);
}

}  // namespace

TimelineTracks::TimelineTracks(PerfettoWriter& writer, const TraceInfo& info)
    : writer_(writer),
      info_(info),
      process_(writer.add_process(info.process.pid, process_title(info.process))) {}

TimelineTracks::Place TimelineTracks::call(std::uint32_t thread, Interval span) {
  // A table does not say which thread made a call.
  if (info_.process.source == Process::Source::kTable) return place(table_calls_, span);
  TrackId& track = threads_[thread];
  if (track == 0) {
    const auto name = info_.thread_names.find(thread);
    track = writer_.add_thread(process_, info_.process.pid, thread,
                               name != info_.thread_names.end() ? name->second : "");
  }
  return {track};
}

TimelineTracks::Place TimelineTracks::command(const Queue& queue, bool host_bound, Interval span) {
  Lanes& lanes = queues_[{queue.id, host_bound}];
  if (lanes.name.empty()) {
    // The queue leads, because the viewer cuts long names short.
    lanes.name = fmt::format("{}{} on {}", queue_label(info_, queue),
                             host_bound ? " host bounds" : "", info_.devices[queue.device].name);
  }
  return place(lanes, span);
}

TimelineTracks::TrackId TimelineTracks::regions(std::uint32_t thread, std::size_t depth) {
  TrackId& track = regions_[{thread, depth}];
  if (track != 0) return track;
  track = writer_.add_track(process_.id, fmt::format("Regions of thread {}", thread));
  return track;
}

TimelineTracks::TrackId TimelineTracks::findings() {
  if (!findings_) findings_ = writer_.add_track(process_.id, "Findings");
  return *findings_;
}

TimelineTracks::Place TimelineTracks::place(Lanes& lanes, Interval span) {
  for (auto& [track, busy_until] : lanes.busy_until) {
    if (busy_until > span.begin) continue;
    busy_until = span.end;
    return {track};
  }
  if (lanes.busy_until.size() == kMaxTimelineLanes) return {lanes.busy_until.back().first, false};
  return {
      lanes.busy_until.emplace_back(writer_.add_track(process_.id, lanes.name), span.end).first};
}

}  // namespace clwitness
