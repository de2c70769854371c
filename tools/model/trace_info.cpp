#include "tools/model/trace_info.h"

#include <fmt/core.h>

#include <cstring>

#include "tools/base/text.h"

namespace clwitness {

CommandCounts& CommandCounts::operator+=(const CommandCounts& other) {
  timed += other.timed;
  untimed += other.untimed;
  failed += other.failed;
  pending += other.pending;
  lost += other.lost;
  return *this;
}

std::string region_path(const TraceInfo& info, RegionId region) {
  std::string path = info.regions[region].name;
  while ((region = info.regions[region].parent) != 0)
    path.insert(0, info.regions[region].name + "/");
  return path;
}

std::vector<std::string> caveats(const TraceInfo& info) {
  std::vector<std::string> notes;
  const Integrity& integrity = info.integrity;
  if (info.process.sample == 0) {
    notes.emplace_back("The trace was sampled: only the program's own events were timed.");
  } else if (info.process.sample > 1) {
    notes.push_back(
        fmt::format("The trace was sampled: about one command in {} was given an event, besides "
                    "the program's own events.",
                    info.process.sample));
  }
  if (info.process.budget && info.commands.untimed > 0) {
    notes.push_back(fmt::format(
        "To keep recording within its budget of {}%, {} of {} were not timed. --budget unlimited "
        "times them all.",
        *info.process.budget, grouped(info.commands.untimed),
        counted(info.commands.enqueued(), "command")));
  }
  if (integrity.overwritten > 0) {
    notes.push_back(fmt::format(
        "The trace holds the last {} of the run: it is a ring (--keep-last), or was "
        "truncated. It no longer has {}.",
        duration_text(info.end - info.begin), counted(integrity.overwritten, "earlier command")));
  }
  if (info.profile_refuted) {
    notes.emplace_back(
        "The driver's counters contradicted the repair profile, so --repair fell back on host "
        "timing.");
  }
  if (info.flush_supplied) {
    notes.emplace_back(
        "The program polled a command without flushing its queue, and this driver runs nothing "
        "before a flush. clwitness flushed for it; alone, such a loop would hang. Call clFlush "
        "first.");
  }
  if (integrity.devices_left_out) {
    notes.push_back(fmt::format(
        "Only the first {} devices were checked. The commands of the rest were only counted.",
        info.devices.size()));
  }
  if (integrity.damaged_parts > 0) {
    notes.push_back(fmt::format(
        "The file is damaged, first at byte {}. What could not be verified was left out ({}).",
        integrity.first_damage, counted(integrity.damaged_parts, "part")));
  }
  if (integrity.cut) {
    notes.emplace_back(
        "The trace is incomplete: the file is cut short. It was read up to the cut.");
  } else if (integrity.live) {
    notes.emplace_back("The program is still running. This is its recording so far.");
  } else if (integrity.ending == Integrity::Ending::kUnfinished) {
    notes.emplace_back(
        "The trace is incomplete: the program was killed, crashed, skipped its exit handlers or is "
        "still running.");
  }
  if (integrity.ending == Integrity::Ending::kSizeLimit) {
    notes.push_back(fmt::format(
        "The trace is incomplete: recording stopped at the size limit (CLWITNESS_MAX_SIZE or "
        "ulimit -f). It holds the first {} of the run.",
        duration_text(info.end)));
  } else if (integrity.ending == Integrity::Ending::kWriteFailed) {
    notes.push_back(fmt::format("The trace is incomplete: recording stopped on an error ({}).",
                                std::strerror(integrity.error_number)));
  }
  if (integrity.unknown_records > 0) {
    notes.push_back(fmt::format("Skipped {} from a newer clwitness.",
                                counted(integrity.unknown_records, "record")));
  }
  for (const OpenCall& call : info.open_calls) {
    notes.push_back(fmt::format("{} {} returned: thread {} entered it {} into the run.",
                                call.function, integrity.live ? "has not" : "never", call.thread,
                                duration_text(call.entered)));
  }
  return notes;
}

}  // namespace clwitness
