#include <utility>

#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

struct Pause {
  CommandId previous;
  CommandId next;
  Interval when;
  double time;
  double hidden;  // by the device's work, if the host did not wait first
};

void judge_pauses(const Inquiry& inquiry, std::vector<Pause>& all) {
  std::ranges::sort(all, {}, &Pause::time);
  const Pause& usual = all[all.size() / 2];
  Occurrences pauses;
  double hidden = 0;
  for (const Pause& pause : all) {
    // A far longer one is a phase of the program, and no habit.
    if (pause.time > 10 * usual.time) break;
    pauses.add(pause.next, pause.time, 1);
    hidden += pause.hidden;
  }
  if (pauses.seen < kRecurring) return;
  std::string between = "one batch of commands and the next";
  if (usual.next != kNoCommand) {
    const std::string before = inquiry.name(usual.previous);
    const std::string after = inquiry.name(usual.next);
    between = before + " and " + (after == before ? "the next" : after) + inquiry.place(usual.next);
  }
  inquiry.report(
      {.subject = between,
       .cost = pauses.time,
       .gain = hidden,
       .message =
           fmt::format("The device idles {} times, for {} each, while the host is busy between {}.",
                       pauses.count_text(), duration_text(pauses.mean()), between),
       .remedy = "Make that host code faster, or run it while the device works, before you wait.",
       .time = usual.when,
       .command = usual.next,
       .weight = pauses.time});
}

// What the thread spent on making and releasing objects, which is no code of the program's own.
double time_on_objects(const CallColumns& calls, std::uint32_t thread, Interval time) {
  using enum Call::Kind;
  double sum = 0;
  for (std::uint64_t row = first_row_from(calls.returned, calls.size, time.begin);
       row < calls.size && calls.returned[row] <= time.end; ++row) {
    const Call::Kind kind = calls.kind[row];
    if (calls.thread[row] != thread || (kind != kAllocate && kind != kSetup && kind != kOther))
      continue;
    sum += static_cast<double>(calls.returned[row] - std::max(calls.entered[row], time.begin));
  }
  return sum;
}

void find_host_stalls(const Inquiry& inquiry) {
  const CommandColumns& commands = inquiry.table.commands;
  const SelectedTrace& trace = inquiry.trace;
  std::map<std::tuple<CallSiteId, RegionId, std::uint32_t>, std::vector<Pause>> by_place;
  HostTime resumed = 0;
  trace.for_each_work([&](const Work& work) {
    const CommandId id = work.id;
    const HostTime entered = commands.entered[id];
    if (work.previous == kNoCommand) resumed = entered;
    const std::int64_t stall = inquiry.stall(id);
    if (stall == 0 || work.previous == kNoCommand || !is_known(entered)) return;
    // A wait for another device is no pause.
    const std::uint32_t thread = commands.thread[id];
    const Interval pause = {entered - stall + trace.reading_in({entered - stall, entered}),
                            entered};
    const double time = static_cast<double>(pause.length()) - trace.waiting(thread, pause) -
                        time_on_objects(inquiry.table.calls, thread, pause);
    if (time < static_cast<double>(kLaunchScale)) return;
    const double waited = trace.waiting(thread, {std::exchange(resumed, entered), entered});
    by_place[{commands.call_site[id], commands.region[id], work.shape->kind->id}].push_back(
        {work.previous, id, pause, time, std::min(time, waited)});
  });
  for (const Interval& time : inquiry.unrecorded_pauses) {
    by_place[{0, 0, UINT32_MAX}].push_back(
        {kNoCommand, kNoCommand, time, static_cast<double>(time.length()), 0});
  }
  for (auto& [place, pauses] : by_place) judge_pauses(inquiry, pauses);
}

}  // namespace

const Query kHostStall = {
    {"host-stall", "The host pauses at one place again and again, while the device is idle",
     "Pauses of over 0.1 ms are added up by the command that ends them, and by its call site and "
     "region. The gain is what the device's work could hide: the pause, or the host's wait before "
     "it, whichever is shorter.",
     "Find the code with run --call-sites, and make it faster. If it does not need the latest "
     "result, enqueue the next work first, run that code, and only then wait."},
    find_host_stalls};

}  // namespace clwitness
