// "Write plus kernel plus read is more than my wall time": busy, overlapping, idle and blocked.

#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/report/call_split.h"
#include "tools/report/processes.h"

namespace clwitness {
namespace {

// One device in one process, or the sum over like devices and over processes.
struct DeviceWallTime {
  std::uint64_t instances = 0;
  // From the first enqueue call to the last completion, on any device of the process.
  double wall = 0;
  double summed = 0;  // the believed durations, added up
  double busy = 0;    // their union
  // The part of `summed - busy` that lies within in-order queues, where it cannot be concurrency.
  double in_order_overlap = 0;
  // Commands that cannot be placed in time: sampled out, pending, or without usable counters.
  std::uint64_t unplaced = 0;
  double busy_at_most = 0;  // the union when those fill their host windows
  // END - START as the driver tells it, added up over all commands, and over those with findings.
  double claimed = 0;
  double claimed_falsely = 0;
  std::string rule;  // one of those findings

  double overlap() const { return summed - busy; }
  double concurrency() const { return overlap() - in_order_overlap; }
};

// Drivers let neighbouring commands overlap slightly; that is no concurrency to speak of.
bool overlaps(const DeviceWallTime& time) { return time.concurrency() > time.summed / 100; }

bool overlaps_in_order(const DeviceWallTime& time) {
  return time.in_order_overlap > time.summed / 100;
}

bool overclaims(const DeviceWallTime& time) {
  return !time.rule.empty() && time.claimed_falsely > 0 &&
         (time.claimed > time.wall || time.claimed - time.overlap() > time.busy_at_most * 1.01);
}

// Whether the commands that cannot be placed leave the busy time open, to the digits shown.
bool is_range(const DeviceWallTime& time) { return time.busy_at_most > time.busy * 1.001; }

// Why the driver's durations add up to more than the device was busy.
const char* excess_name(const DeviceWallTime& time) {
  if (overclaims(time)) return overlaps(time) ? "both" : "counter fault";
  if (overlaps_in_order(time)) return "overlap in order";
  return overlaps(time) ? "concurrency" : is_range(time) ? "unknown" : "none";
}

std::string busy_sentence(const DeviceWallTime& time, const RunVerdict& run) {
  std::string wall = fmt::format("of {} of {}wall time", duration_text(time.wall),
                                 run.complete ? "" : "recorded ");
  if (time.instances > 1) {
    wall += fmt::format(" summed over {} {}", grouped(time.instances),
                        time.instances > run.files ? "like devices" : "processes");
  }
  if (!is_range(time)) {
    return fmt::format("{}, the device was busy for {} ({}) and idle for {}.", wall,
                       duration_text(time.busy), share_text(time.busy, time.wall),
                       duration_text(time.wall - time.busy));
  }
  return fmt::format("{}, the device was busy for {}at most {}: {}.", wall,
                     time.busy > 0 ? "at least " + duration_text(time.busy) + " and " : "",
                     duration_text(time.busy_at_most),
                     time.unplaced > 0
                         ? counted(time.unplaced, "command") + " had no usable counters"
                         : "not every command was recorded");
}

const char* concurrency_text(const DeviceWallTime& time, const DeviceVerdict& device) {
  if (device.verdict == Verdict::kInconclusive) {
    return "concurrency if the counters, which could not be checked, are right";
  }
  return time.rule.empty() ? "concurrency" : "concurrency, unless the fault affects them too";
}

void say_excess(Section& section, const ReportedRun& run, std::size_t device,
                const DeviceWallTime& time) {
  const auto say = [&](std::string_view topic, const std::string& sentence,
                       Prominence prominence = Prominence::kDetail) {
    section.say(topic, run.on_device(device, sentence), prominence);
  };
  const std::size_t said = section.answers.size();
  if (overclaims(time)) {
    say("counter-fault",
        fmt::format("the driver's durations add up to {}, more than {}. That is a counter fault "
                    "({}), not time that was spent.",
                    duration_text(time.claimed),
                    time.claimed > time.wall ? "the wall time" : "the device can have worked",
                    time.rule));
  } else if (!time.rule.empty() &&
             time.claimed < time.summed + (time.busy_at_most - time.busy) / 2) {
    say("counter-fault", fmt::format("the driver's durations add up to {}, which is wrong ({}).",
                                     duration_text(time.claimed), time.rule));
  }
  if (overlaps_in_order(time)) {
    say("overlap-in-order",
        fmt::format("the durations add up to {}{}, but overlap by {} on an in-order queue, which "
                    "runs one command at a time. Do not trust their sum.",
                    duration_text(time.summed),
                    time.summed > time.wall ? ", more than the wall time" : "",
                    duration_text(time.in_order_overlap)),
        time.in_order_overlap > time.summed / 20 || time.summed > time.wall ? Prominence::kWarning
                                                                            : Prominence::kDetail);
  } else if (overlaps(time)) {
    say("concurrency",
        fmt::format("the {}durations add up to {}, {} more than the busy time{}. That is {}: "
                    "commands ran side by side.",
                    time.rule.empty() ? "" : "usable ", duration_text(time.summed),
                    duration_text(time.overlap()),
                    time.summed > time.wall ? ", and more than the wall time" : "",
                    concurrency_text(time, run.verdict.devices[device])),
        Prominence::kHint);
  } else if (section.answers.size() == said && !is_range(time) && time.summed > 0) {
    say("no-overlap", "commands ran one at a time, so their durations can be added up.");
  }
}

std::string time_zero_sentence(const RunVerdict& run, std::size_t device) {
  const std::string& follows = run.devices.at(device).clock.follows;
  const char* system_zero = follows == "CLOCK_REALTIME" ? "1970" : "about when the system started";
  return fmt::format(
      "time zero in this report is {}. The driver's counters have a zero of their own{}. Only "
      "their differences mean anything.",
      run.from_tables ? "the table's first time" : "when recording began",
      follows.empty() ? "" : fmt::format(", that of {} ({})", follows, system_zero));
}

// Shows the sum that a program would have got, as a claim. Like such a program, it lets a negative
// span wrap.
void add_claim(const ReportedTrace& trace, CommandId id, DeviceWallTime& time) {
  const Reading start = trace.table().commands.reading(id, kStart);
  const Reading end = trace.table().commands.reading(id, kEnd);
  if (!start.has_value() || !end.has_value()) return;
  const auto claim = static_cast<double>(end.value - start.value);
  time.claimed += claim;
  if (trace.judged().verdict().findings.empty()) return;
  const Timing timing = trace.timings().of(id);
  if (timing.basis == Timing::Basis::kMeasured || timing.finding == nullptr) return;
  time.claimed_falsely += claim;
  // A wrong unit is named only if it is the only fault.
  if (time.rule.empty() || !timing.finding->factor) time.rule = timing.finding->rule;
}

// The selected commands of a trace, from the first call to the last completion.
Interval extent_of(const ReportedTrace& trace, std::optional<std::size_t> only_device) {
  const CommandColumns& commands = trace.table().commands;
  Interval extent;
  for (CommandId id = 0; id < commands.size; ++id) {
    const Shape& shape = trace.table().shape_of(id);
    if (shape.kind == nullptr || shape.inner || !trace.has_command(id) ||
        shape.queue.device != only_device.value_or(shape.queue.device)) {
      continue;
    }
    extent.include({commands.entered[id], commands.returned[id]});
    extent.include({.end = commands.implied_done[id]});
    if (trace.activity().placed(id)) extent.include(trace.activity().execution(id));
  }
  if (!extent.known()) return {0, 0};
  trace.for_each_counted([&](const Skipped& skipped, const Timing&) {
    extent.end = std::max(extent.end, skipped.counted_at);
  });
  if (!trace.info().open_calls.empty() && trace.selector().selection().is_whole()) {
    extent.end = std::max(extent.end, trace.info().end);
  }
  return extent;
}

// Returns whether the busy time is exact. `by_kind` gains the time of each kind.
bool add_device(const ReportedTrace& trace, std::size_t device, Interval wall, DeviceWallTime& time,
                std::vector<double>& by_kind) {
  const Activity& activity = trace.activity();
  IntervalSet open = trace.unrecorded();
  for (CommandId id = 0; id < trace.table().commands.size; ++id) {
    const Shape& shape = trace.table().shape_of(id);
    if (!shape.does_work() || shape.kind->device != device || !trace.has_command(id) ||
        trace.table().commands.outcome[id] == Outcome::kFailed) {
      continue;
    }
    add_claim(trace, id, time);
    if (activity.placed(id)) continue;
    ++time.unplaced;
    open.add(activity.execution(id).known() ? activity.execution(id) : wall);
  }
  open = open & IntervalSet(wall);
  time.busy_at_most += static_cast<double>(open.length());

  RunningUnion busy;
  std::map<std::uint32_t, RunningUnion> queues;
  for (const CommandId id : activity.order(device)) {
    if (!activity.placed(id) || !trace.has_command(id)) continue;
    const Shape& shape = trace.table().shape_of(id);
    const Interval ran = activity.execution(id);
    const std::int64_t fresh = busy.add(ran);
    time.summed += static_cast<double>(ran.length());
    time.busy += static_cast<double>(fresh);
    time.busy_at_most +=
        static_cast<double>(fresh - open.length_within({ran.end - fresh, ran.end}));
    by_kind[shape.kind->id] += static_cast<double>(ran.length());
    if (!shape.queue.in_order) continue;
    time.in_order_overlap += static_cast<double>(ran.length() - queues[shape.queue.id].add(ran));
  }
  ++time.instances;
  time.wall += static_cast<double>(wall.length());
  return open.length() == 0;
}

// While some thread was in a call that waited for a device. One that polls is not blocked.
std::int64_t blocked_time(const ReportedTrace& trace, Interval wall) {
  const Table& table = trace.table();
  IntervalSet blocked;
  for (CommandId id = 0; id < table.commands.size; ++id) {
    if (!trace.blocks(id) && !split_enqueue(trace, id)) continue;
    blocked.add(trace.selected(table.commands.region[id], trace.enqueue_call(id)));
  }
  trace.activity().for_each_wait([&](const HostWait& wait) {
    if (wait.kind == WaitKind::kFinish || wait.kind == WaitKind::kEvents) {
      blocked.add(trace.selected(wait.region, wait.time));
    }
  });
  return blocked.length_within(wall);
}

class WallTime : public Question {
 public:
  explicit WallTime(Processes& processes) : processes_(processes) {}

  void add(const ReportedTrace& trace) override {
    const TraceInfo& info = trace.info();
    const std::vector<DeviceVerdict>& verdicts = trace.judged().verdict().devices;
    ProcessSummary process{info.path, process_label(info.process), info.process.rank,
                           verdicts.empty() ? Verdict::kInconclusive : Verdict::kClean,
                           info.commands.enqueued()};
    // Without host times, nothing relates one device's clock to another's.
    const bool one_clock = is_known(trace.table().commands.entered[0]);
    const Interval extent = extent_of(trace, std::nullopt);
    std::vector<double> by_kind(trace.table().kinds.size());
    std::set<std::size_t> used;
    for (const CommandKind& kind : trace.table().kinds) {
      if (!kind.inner) used.insert(kind.device);
    }
    double busy = 0;
    bool exact = true;
    for (std::size_t device = 0; device < verdicts.size(); ++device) {
      process.verdict = std::max(process.verdict, verdicts[device].verdict);
      if (!used.contains(device)) continue;
      const Interval wall = one_clock ? extent : extent_of(trace, device);
      DeviceWallTime& time = devices_[trace.devices[device]];
      busy -= time.busy;
      exact &= add_device(trace, device, wall, time, by_kind);
      busy += time.busy;
      process.wall = std::max(process.wall, static_cast<double>(wall.length()));
    }
    if (exact && process.wall > 0) process.busy = busy;
    if (!trace.imported()) process.host_blocked = blocked_time(trace, extent);
    if (busy > 0) {
      process.longest =
          trace.table().kinds[std::ranges::max_element(by_kind) - by_kind.begin()].phrase();
    }
    wall_ += process.wall;
    blocked_ += process.host_blocked.value_or(0);
    processes_.add(std::move(process));
  }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    Section& section =
        sections.emplace_back(Section{"wall_time", "How does the wall time add up?"});
    section.name = "Wall time";
    Listing table{
        "devices", "Wall time",
        "Wall time runs from the first enqueue call to the last completion. Busy is the union "
        "of the commands' intervals; overlap is what adding them up counts twice."};
    for (const auto& [device, time] : devices_) {
      const bool range = is_range(time);
      const std::string_view at_least = range ? kAtLeast : "";
      const bool placed_any = !range || time.busy > 0;
      table.rows.emplace_back(run.device_row(device))
          .time("wall_ns", "wall", time.wall)
          .time("busy_ns", "device busy", only_if(placed_any, time.busy), at_least)
          .time("busy_at_most_ns", range ? "busy at most" : "", time.busy_at_most)
          .time("idle_ns", "device idle", time.wall - time.busy_at_most, at_least)
          .time("summed_ns", "durations added", only_if(placed_any, time.summed), at_least)
          .time("overlap_ns", "overlap", only_if(placed_any, time.overlap()), at_least)
          .time("in_order_overlap_ns", "", time.in_order_overlap)
          .time("host_blocked_ns", "host blocked", only_if(!run.verdict.from_tables, blocked_))
          .time("driver_claims_ns", "", time.claimed)
          .count("unplaced", "", time.unplaced)
          .text("excess", "excess", excess_name(time));
      section.say("busy", run.on_device(device, busy_sentence(time, run.verdict)));
      say_excess(section, run, device, time);
    }
    if (devices_.empty()) {
      section.say("nothing", "No command ran.");
    } else if (!run.verdict.from_tables) {
      section.say("host-blocked",
                  fmt::format("The host was blocked, waiting for commands, for {} ({}).",
                              duration_text(blocked_), share_text(blocked_, wall_)));
    }
    for (const auto& [device, time] : devices_) {
      section.say("time-zero", run.on_device(device, time_zero_sentence(run.verdict, device)));
    }
    section.tables = {std::move(table)};
  }

 private:
  Processes& processes_;
  std::map<std::size_t, DeviceWallTime> devices_;
  double wall_ = 0;
  double blocked_ = 0;
};

}  // namespace

std::unique_ptr<Question> wall_time_question(Processes& processes) {
  return std::make_unique<WallTime>(processes);
}

}  // namespace clwitness
