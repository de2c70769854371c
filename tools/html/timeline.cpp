#include "tools/html/timeline.h"

#include <algorithm>

#include "tools/model/kernel_name.h"

namespace clwitness {
namespace {

constexpr std::size_t kMaxSlices = 200'000;
constexpr std::size_t kMaxPinned = 50'000;
// Of each sort. The rest share one lane.
constexpr std::size_t kMaxLanes = 48;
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

class TimelineBuilder {
 public:
  explicit TimelineBuilder(const ReportedTrace& trace) : trace_(trace), table_(trace.table()) {
    for (const Finding& finding : trace.judged->verdict().findings) {
      for (const WitnessStamp& stamp : finding.witness.stamps) {
        if (stamp.command) witnesses_.push_back(*stamp.command);
      }
    }
    for (const Diagnosis& diagnosis : trace.diagnoses.shown()) {
      if (diagnosis.command != kNoCommand) witnesses_.push_back(diagnosis.command);
    }
    std::ranges::sort(witnesses_);
    for (const Shape* shape : table_.shapes()) {
      shape_names_.emplace_back(name_number(shape->function.empty() ? "enqueue" : shape->function),
                                shape->kind ? name_number(short_name(shape->kind->label())) : 0);
    }
  }

  Timeline build() {
    trace_.for_each_call([&](const HostCall& call) { add_call(call); });
    for (CommandId id = 0; id < table_.commands.size; ++id) add_command(id);
    in_detail_ = true;
    for (const OpenCall& open : table_.info.open_calls) {
      push(thread_lane(open.thread), {open.entered, table_.info.end}, name_number(open.function),
           kOpenCall);
    }
    for (std::size_t device = 0; device < table_.info.devices.size(); ++device) add_idle(device);
    in_detail_ = table_.region_spans.size() < kOpeningCommands;
    for (const RegionSpan& span : table_.region_spans) add_stay(span);
    for (auto& [key, lane] : lanes_) {
      merge_neighbours(lane.slices, timeline_.resolution);
      timeline_.lanes.push_back(std::move(lane));
    }
    return std::move(timeline_);
  }

 private:
  using enum Slice::Style;
  enum Sort : std::uint8_t { kRegions, kThreads, kQueues, kDevices };

  void note_detail(CommandId id) {
    const auto near = std::ranges::lower_bound(witnesses_, id - std::min(id, kWitnessContext));
    in_detail_ =
        id < kOpeningCommands || (near != witnesses_.end() && *near <= id + kWitnessContext);
  }

  void add_call(const HostCall& call) {
    if (call.shape != nullptr) note_detail(call.command);
    push(thread_lane(call.thread), call.time,
         call.shape != nullptr ? shape_names_[call.shape->id].first : name_number(call.function),
         trace_.blocks(call) ? kBlockedCall : kCall, call.command);
  }

  void add_command(CommandId id) {
    const Timing timing = trace_.timings().of(id);
    if (timing.progress == Timing::Progress::kFailed || !trace_.has(id)) return;
    note_detail(id);
    Interval time = trace_.execution(id);
    if (!timing.works()) {
      // A marker may start long before the commands that it waits for end.
      const HostTime end = timing.has_duration() ? trace_.timings().place(id).at[kEnd] : kNoTime;
      time = is_known(end) ? Interval{end, end} : timing.window;
    }
    const Slice::Style style = !timing.finished()                          ? kPending
                               : timing.basis == Timing::Basis::kCorrected ? kCorrected
                               : timing.basis == Timing::Basis::kIsolated  ? kIsolated
                               : timing.basis == Timing::Basis::kMeasured  ? kMeasured
                               : timing.finding != nullptr                 ? kDiscredited
                                                                           : kUntimed;
    if (!time.known()) return;
    push(queue_lane(timing.shape->queue), time, shape_names_[timing.shape->id].second, style, id);
  }

  void add_idle(std::size_t device) {
    std::vector<std::uint32_t> names;
    for (const IdleCauseName& cause : kIdleCauseNames) names.push_back(name_number(cause.id));
    trace_.for_each_idle(device, [&](const IdleSpan& idle) {
      const Interval time = trace_.selected(table_.commands.region[idle.next], idle.time);
      if (!time.known()) return;
      Lane& lane = lane_of(kDevices, device, "other devices");
      if (lane.label.empty()) lane = {"device idle", table_.info.devices[device].name};
      note_detail(idle.next);
      push(lane, time, names[idle.cause], kIdle);
    });
  }

  void add_stay(const RegionSpan& span) {
    if (!trace_.has(span.region, {span.entered, span.left})) return;
    const std::size_t depth = region_depth(table_.info, span.region);
    Lane& lane = lane_of(kRegions, std::uint64_t{span.thread} << 32 | depth, "other regions");
    if (depth == 0 && lane.label.empty()) lane = {"regions", fmt::format("thread {}", span.thread)};
    push(lane, {span.entered, span.left}, name_number(table_.info.regions[span.region].name),
         kRegion);
  }

  std::uint32_t name_number(std::string_view name) {
    if (const auto found = name_numbers_.find(name); found != name_numbers_.end()) {
      return found->second;
    }
    timeline_.names.emplace_back(name);
    return name_numbers_[std::string(name)] = timeline_.names.size() - 1;
  }

  Lane& lane_of(Sort sort, std::uint64_t id, const char* others) {
    if (const auto found = lanes_.find({sort, id}); found != lanes_.end()) return found->second;
    if (++lane_counts_[sort] <= kMaxLanes) return lanes_[{sort, id}];
    return lanes_.try_emplace({sort, UINT64_MAX}, Lane{others}).first->second;
  }

  Lane& thread_lane(std::uint32_t thread) {
    Lane& lane = lane_of(kThreads, thread, "other threads");
    if (!lane.label.empty()) return lane;
    const auto name = table_.info.thread_names.find(thread);
    return lane = {thread == 0 ? "host" : fmt::format("thread {}", thread),
                   name != table_.info.thread_names.end() ? name->second : ""};
  }

  Lane& queue_lane(const Queue& queue) {
    Lane& lane = lane_of(kQueues, queue.id, "other queues");
    lane.is_queue = true;
    if (!lane.label.empty()) return lane;
    const auto label = table_.info.queue_labels.find(queue.id);
    const bool labelled = label != table_.info.queue_labels.end() && !label->second.empty();
    lane.label = fmt::format("queue {}{}", labelled ? label->second : std::to_string(queue.id),
                             queue.in_order ? "" : ", out of order");
    lane.detail = table_.info.devices.at(queue.device).name;
    return lane;
  }

  void push(Lane& lane, Interval time, std::uint32_t name, Slice::Style style,
            CommandId id = kNoCommand) {
    const HostTime end = std::max(time.begin, time.end);
    const Slice slice = {time.begin,
                         end,
                         end - time.begin,
                         static_cast<std::int64_t>(id),
                         name,
                         1,
                         style,
                         in_detail_ && pinned_ < kMaxPinned};
    pinned_ += slice.pinned;
    if (!lane.slices.empty() && absorb(lane.slices.back(), slice, timeline_.resolution)) return;
    lane.slices.push_back(slice);
    if (++slices_ <= kMaxSlices) return;
    while (slices_ > kMaxSlices * 3 / 4) {
      timeline_.resolution = std::max<std::int64_t>(timeline_.resolution * 2, 1000);
      slices_ = 0;
      for (auto& [key, other] : lanes_) {
        merge_neighbours(other.slices, timeline_.resolution);
        slices_ += other.slices.size();
      }
    }
  }

  const ReportedTrace& trace_;
  const Table& table_;
  std::vector<CommandId> witnesses_;  // of findings and diagnoses, sorted
  Timeline timeline_;
  std::map<std::string, std::uint32_t, std::less<>> name_numbers_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> shape_names_;  // the function and the kind
  std::map<std::pair<Sort, std::uint64_t>, Lane> lanes_;
  std::array<std::size_t, kDevices + 1> lane_counts_{};
  std::size_t slices_ = 0;
  std::size_t pinned_ = 0;
  bool in_detail_ = true;  // the latest command was pinned
};

}  // namespace

Timeline make_timeline(const ReportedTrace& trace) { return TimelineBuilder(trace).build(); }

}  // namespace clwitness
