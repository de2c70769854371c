#include "tools/report/timeline.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/check/selection.h"
#include "tools/model/kernel_name.h"
#include "tools/report/processes.h"

namespace clwitness {
namespace {

constexpr std::size_t kMaxSlices = 200'000;
constexpr std::size_t kMaxPinned = 30'000;
// Of threads, and of queues. The rest share one lane.
constexpr std::size_t kMaxLanes = 48;
constexpr std::uint32_t kSharedLane = ~0U;
// The first commands show the shape of a program's loop, so they keep their detail. So do those
// near a witness.
constexpr CommandId kOpeningCommands = 4000;
constexpr CommandId kWitnessContext = 50;

// Merges `next` into `last` if both fit in `resolution`.
bool absorb(Slice& last, const Slice& next, std::int64_t resolution) {
  const HostTime start = std::min(last.start, next.start);
  const HostTime end = std::max(last.end, next.end);
  // Host windows of one batch lie over each other, however long they are.
  const bool same_window = last.style >= Slice::Style::kUntimed && last.style == next.style &&
                           last.end == next.end && resolution > 0;
  if (last.pinned || next.pinned || (end - start >= resolution && !same_window)) return false;
  if (next.filled / next.count > last.filled / last.count) last.name = next.name;
  last.style = std::max(last.style, next.style);
  last.start = start;
  last.end = end;
  last.filled = std::min(last.filled + next.filled, end - start);
  last.count += next.count;
  last.command = -1;
  return true;
}

void merge_neighbours(std::vector<Slice>& slices, std::int64_t resolution) {
  if (!std::ranges::is_sorted(slices, {}, &Slice::start)) {
    std::ranges::stable_sort(slices, {}, &Slice::start);
  }
  std::size_t kept = 0;
  for (const Slice& slice : slices) {
    if (kept == 0 || !absorb(slices[kept - 1], slice, resolution)) slices[kept++] = slice;
  }
  slices.resize(kept);
}

Slice::Style call_style(bool blocked) {
  return blocked ? Slice::Style::kBlockedCall : Slice::Style::kCall;
}

Lane& bounded_lane(std::map<std::uint32_t, Lane>& lanes, std::uint32_t id, const char* others) {
  if (lanes.size() < kMaxLanes || lanes.contains(id)) return lanes[id];
  return lanes.try_emplace(kSharedLane, Lane{others}).first->second;
}

}  // namespace

TimelineBuilder::TimelineBuilder(const FileVerdict& file, const CommandKinds& kinds)
    : file_(file),
      kinds_(kinds),
      timeline_{.process = process_label(file.info.process), .file = file.info.path} {
  for (const Finding& finding : file.findings) {
    for (const WitnessStamp& stamp : finding.witness.stamps) {
      if (stamp.command) witnesses_.push_back(*stamp.command);
    }
  }
  std::ranges::sort(witnesses_);
}

void TimelineBuilder::add(const CommandRow& row, bool blocked) {
  const Command& command = row.command;
  const auto near =
      std::ranges::lower_bound(witnesses_, command.id - std::min(command.id, kWitnessContext));
  in_detail_ = command.id < kOpeningCommands ||
               (near != witnesses_.end() && *near <= command.id + kWitnessContext);
  if (row.has_call()) {
    const std::string& function = row.shape().function;
    push(thread_lane(command.thread), {.start = command.entered,
                                       .end = command.returned,
                                       .command = static_cast<std::int64_t>(command.id),
                                       .name = name_number(function.empty() ? "enqueue" : function),
                                       .style = call_style(blocked)});
  }
  add_execution(row);
}

void TimelineBuilder::add(const Call& call, bool blocked) {
  push(thread_lane(call.thread), {.start = call.entered,
                                  .end = call.returned,
                                  .name = name_number(call.function),
                                  .style = call_style(blocked)});
}

void TimelineBuilder::add(const RegionSpan& span) {
  const std::vector<Region>& regions = file_.info.regions;
  if (span.region >= regions.size()) return;
  const std::size_t depth = region_depth(file_.info, span.region);
  if (regions_.size() == kMaxLanes && !regions_.contains({span.thread, depth})) return;
  Lane& lane = regions_[{span.thread, depth}];
  if (depth == 0 && lane.label.empty()) lane = {"regions", fmt::format("thread {}", span.thread)};
  push(lane, {.start = span.entered,
              .end = span.left,
              .name = name_number(regions[span.region].name),
              .style = Slice::Style::kRegion});
}

void TimelineBuilder::add_execution(const CommandRow& row) {
  Slice slice{.start = row.command.entered,
              .end = row.done(),
              .command = static_cast<std::int64_t>(row.command.id),
              .name = kind_name(row.kind)};
  if (row.placed()) {
    // A marker may start long before the commands that it waits for end.
    slice.start = row.works() ? row.start() : row.end();
    slice.end = row.end();
    slice.style = row.timing.basis == Timing::Basis::kCorrected  ? Slice::Style::kCorrected
                  : row.timing.basis == Timing::Basis::kIsolated ? Slice::Style::kIsolated
                                                                 : Slice::Style::kMeasured;
  } else if (!is_known(slice.end)) {
    slice.end = file_.info.end;
    slice.style = Slice::Style::kPending;
  } else {
    slice.style = row.timing.finding ? Slice::Style::kDiscredited : Slice::Style::kUntimed;
  }
  if (is_known(slice.start)) push(queue_lane(row.shape().queue), slice);
}

Timeline TimelineBuilder::result() {
  for (const OpenCall& call : file_.info.open_calls) {
    thread_lane(call.thread)
        .slices.push_back({.start = call.entered,
                           .end = std::max(call.entered, file_.info.end),
                           .name = name_number(call.function),
                           .style = Slice::Style::kOpenCall,
                           .pinned = true});
  }
  for (auto& [id, lane] : queues_) lane.is_queue = true;
  for (Lane* lane : lanes()) {
    merge_neighbours(lane->slices, timeline_.resolution);
    timeline_.lanes.push_back(std::move(*lane));
  }
  return std::move(timeline_);
}

std::uint32_t TimelineBuilder::name_number(std::string_view name) {
  if (const auto found = name_numbers_.find(name); found != name_numbers_.end()) {
    return found->second;
  }
  timeline_.names.emplace_back(name);
  return name_numbers_[std::string(name)] = timeline_.names.size() - 1;
}

std::uint32_t TimelineBuilder::kind_name(std::uint32_t kind) {
  if (kind >= kind_names_.size()) kind_names_.resize(kind + 1);
  std::optional<std::uint32_t>& name = kind_names_[kind];
  if (!name) name = name_number(short_name(kinds_[kind].label()));
  return *name;
}

Lane& TimelineBuilder::thread_lane(std::uint32_t thread) {
  Lane& lane = bounded_lane(threads_, thread, "other threads");
  if (lane.label.empty()) {
    lane.label = thread == 0 ? "host" : fmt::format("thread {}", thread);
    const auto name = file_.info.thread_names.find(thread);
    if (name != file_.info.thread_names.end()) lane.detail = name->second;
  }
  return lane;
}

Lane& TimelineBuilder::queue_lane(const Queue& queue) {
  Lane& lane = bounded_lane(queues_, queue.id, "other queues");
  if (lane.label.empty()) {
    const auto label = file_.info.queue_labels.find(queue.id);
    const bool labelled = label != file_.info.queue_labels.end() && !label->second.empty();
    lane.label = fmt::format("queue {}{}", labelled ? label->second : std::to_string(queue.id),
                             queue.in_order ? "" : ", out of order");
    lane.detail = file_.info.devices.at(queue.device).name;
  }
  return lane;
}

void TimelineBuilder::push(Lane& lane, Slice slice) {
  slice.end = std::max(slice.start, slice.end);
  slice.filled = slice.end - slice.start;
  slice.pinned = in_detail_ && pinned_ < kMaxPinned;
  pinned_ += slice.pinned;
  if (!lane.slices.empty() && absorb(lane.slices.back(), slice, timeline_.resolution)) return;
  lane.slices.push_back(slice);
  if (++slices_ > kMaxSlices) coarsen();
}

void TimelineBuilder::coarsen() {
  while (slices_ > kMaxSlices * 3 / 4) {
    timeline_.resolution = std::max<std::int64_t>(timeline_.resolution * 2, 1000);
    slices_ = 0;
    for (Lane* lane : lanes()) {
      merge_neighbours(lane->slices, timeline_.resolution);
      slices_ += lane->slices.size();
    }
  }
}

std::vector<Lane*> TimelineBuilder::lanes() {
  std::vector<Lane*> all;
  for (auto& [id, lane] : regions_) all.push_back(&lane);
  for (auto& [id, lane] : threads_) all.push_back(&lane);
  for (auto& [id, lane] : queues_) all.push_back(&lane);
  return all;
}

}  // namespace clwitness
