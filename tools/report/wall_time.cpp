// "Write plus kernel plus read is more than my wall time": busy, overlapping, idle and blocked.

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
                    time.rule.empty() && !is_range(time) ? "" : "usable ",
                    duration_text(time.summed), duration_text(time.overlap()),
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
  if (trace.judged->verdict().findings.empty()) return;
  const Timing timing = trace.timings().of(id);
  if (timing.basis == Timing::Basis::kMeasured || timing.finding == nullptr) return;
  time.claimed_falsely += claim;
  // A wrong unit is named only if it is the only fault.
  if (time.rule.empty() || !timing.finding->factor) time.rule = timing.finding->rule;
}

// One device in one trace.
struct DeviceInTrace {
  DeviceWallTime* time = nullptr;  // of the run
  Interval wall;
  IntervalSet open;  // it may or may not have been busy
};

// `devices` are those that got commands, by index.
void add_commands(const ReportedTrace& trace, std::map<std::size_t, DeviceInTrace>& devices,
                  ProcessSummary& process) {
  const Table& table = trace.table();
  for (CommandId id = 0; id < table.commands.size; ++id) {
    const Shape& shape = table.shape_of(id);
    if (!shape.does_work() || !trace.has(id) || table.commands.outcome[id] == Outcome::kFailed)
      continue;
    auto& [time, wall, open] = devices[shape.kind->device];
    add_claim(trace, id, *time);
    if (trace.placed(id)) continue;
    ++time->unplaced;
    open.add(trace.execution(id).known() ? trace.execution(id) : wall);
  }
  bool exact = true;
  for (auto& [index, device] : devices) {
    device.open = (device.open | trace.unrecorded()) & IntervalSet(device.wall);
    device.time->busy_at_most += static_cast<double>(device.open.length());
    exact &= device.open.length() == 0;
  }

  double busy = 0;
  std::vector<double> by_kind(table.kinds.size());
  std::map<std::uint32_t, RunningUnion> queues;
  trace.for_each_work([&](const Work& work) {
    if (!work.placed) return;
    const auto& [time, wall, open] = devices[work.shape->queue.device];
    busy += static_cast<double>(work.busy);
    by_kind[work.shape->kind->id] += work.time();
    time->summed += work.time();
    time->busy += static_cast<double>(work.busy);
    time->busy_at_most += static_cast<double>(
        work.busy - open.length_within({work.ran.end - work.busy, work.ran.end}));
    if (!work.shape->queue.in_order) return;
    time->in_order_overlap +=
        work.time() - static_cast<double>(queues[work.shape->queue.id].add(work.ran));
  });
  if (exact && process.wall > 0) process.busy = busy;
  if (busy > 0)
    process.longest = trace.phrases[std::ranges::max_element(by_kind) - by_kind.begin()];
}

class WallTime : public Question {
 public:
  explicit WallTime(Processes& processes) : processes_(processes) {}

  void add(const ReportedTrace& trace) override {
    const TraceInfo& info = trace.info();
    ProcessSummary process{info.path, trace.process, info.process.rank,
                           info.devices.empty() ? Verdict::kInconclusive : Verdict::kClean,
                           info.commands.enqueued()};
    for (const DeviceVerdict& device : trace.judged->verdict().devices) {
      process.verdict = std::max(process.verdict, device.verdict);
    }
    // Without host times, nothing relates one device's clock to another's.
    const bool one_clock = is_known(trace.table().commands.entered[0]);
    const Interval wall = trace.wall();
    std::map<std::size_t, DeviceInTrace> used;
    for (const CommandKind& kind : trace.table().kinds) {
      if (kind.inner || used.contains(kind.device)) continue;
      DeviceWallTime& time = devices_[trace.devices[kind.device]];
      used[kind.device] = {&time, one_clock ? wall : trace.wall(kind.device)};
      const auto length = static_cast<double>(used[kind.device].wall.length());
      ++time.instances;
      time.wall += length;
      process.wall = std::max(process.wall, length);
    }
    add_commands(trace, used, process);
    if (!trace.imported()) process.host_blocked = trace.blocked(wall).length();
    wall_ += process.wall;
    blocked_ += process.host_blocked.value_or(0);
    processes_.add(std::move(process));
  }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    Section& section = sections.emplace_back(Section{
        .key = "wall_time", .question = "How does the wall time add up?", .name = "Wall time"});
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
