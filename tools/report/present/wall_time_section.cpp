#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/report/present/sections.h"

namespace clwitness {
namespace {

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
                         : "recording was paused at times");
}

const char* concurrency_text(const DeviceWallTime& time, const DeviceVerdict& device) {
  if (device.verdict == Verdict::kInconclusive) {
    return "concurrency if the counters, which could not be checked, are right";
  }
  return time.rule.empty() ? "concurrency" : "concurrency, unless the fault affects them too";
}

void say_excess(Section& section, const Report& report, std::size_t device,
                const DeviceWallTime& time) {
  const auto say = [&](std::string_view topic, const std::string& sentence,
                       Prominence prominence = Prominence::kDetail) {
    section.say(topic, on_device(report, device, sentence), prominence);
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
                    concurrency_text(time, report.verdict.devices[device])),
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

}  // namespace

Section wall_time_section(const Report& report) {
  const WallTime& wall = report.analysis.wall;
  Section section{"wall_time", "How does the wall time add up?"};
  Listing table{
      "devices", "Wall time",
      "Wall time runs from the first enqueue call to the last completion. Busy is the union "
      "of the commands' intervals; overlap is what adding them up counts twice."};
  for (const auto& [device, time] : wall.devices) {
    const bool range = is_range(time);
    const std::string_view at_least = range ? kAtLeast : "";
    const bool placed_any = !range || time.busy > 0;
    add_device_row(table, report, device)
        .time("wall_ns", "wall", time.wall)
        .time("busy_ns", "device busy", only_if(placed_any, time.busy), at_least)
        .time("busy_at_most_ns", range ? "busy at most" : "", time.busy_at_most)
        .time("idle_ns", "device idle", time.wall - time.busy_at_most, at_least)
        .time("summed_ns", "durations added", only_if(placed_any, time.summed), at_least)
        .time("overlap_ns", "overlap", only_if(placed_any, time.overlap()), at_least)
        .time("in_order_overlap_ns", "", time.in_order_overlap)
        .time("host_blocked_ns", "host blocked", only_if(wall.shows_waits, wall.host_blocked))
        .time("driver_claims_ns", "", time.claimed)
        .count("unplaced", "", time.unplaced)
        .text("excess", "excess", excess_name(time));
    section.say("busy", on_device(report, device, busy_sentence(time, report.verdict)));
    say_excess(section, report, device, time);
  }
  if (wall.devices.empty()) {
    section.say("nothing", "No command ran.");
  } else if (wall.shows_waits) {
    section.say(
        "host-blocked",
        fmt::format("The host was blocked, waiting for commands, for {} ({}).",
                    duration_text(wall.host_blocked), share_text(wall.host_blocked, wall.wall)));
  }
  for (const auto& [device, time] : wall.devices) {
    section.say("time-zero", on_device(report, device, time_zero_sentence(report.verdict, device)));
  }
  section.tables = {std::move(table)};
  return section;
}

}  // namespace clwitness
