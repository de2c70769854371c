#include <fmt/core.h>

#include <utility>

#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

void find_host_stalls(const Inquiry& inquiry) {
  constexpr std::int64_t kReadingCost = 1500;
  struct Stalls {
    Occurrences pauses;
    CommandId previous = kNoCommand;  // to the largest
    double hidden = 0;
  };
  const CommandColumns& commands = inquiry.table.commands;
  const Activity& activity = inquiry.activity();
  std::map<std::tuple<CallSiteId, RegionId, std::uint32_t>, Stalls> by_place;
  HostTime resumed = 0;
  std::int64_t since_wait = 0;
  inquiry.for_each_command([&](CommandId id, CommandId previous) {
    const HostTime entered = commands.entered[id];
    if (previous == kNoCommand) resumed = entered;
    const std::int64_t batch =
        activity.wait_before(id) != WaitKind::kNone ? std::exchange(since_wait, 0) : 0;
    ++since_wait;
    const std::int64_t stall = inquiry.stall(id);
    if (stall == 0 || previous == kNoCommand || !is_known(entered)) return;
    // A wait for another device is no pause.
    const double pause = static_cast<double>(stall) -
                         activity.waiting(commands.thread[id], {entered - stall, entered});
    // After a wait, the recorder reads the counters of the commands that it was for.
    if (pause < static_cast<double>(kLaunchScale + kReadingCost * batch)) return;
    Stalls& stalls = by_place[{commands.call_site[id], commands.region[id],
                               inquiry.table.shape_of(id).kind->id}];
    inquiry.add(stalls.pauses, id, pause);
    if (stalls.pauses.largest == id) stalls.previous = previous;
    stalls.hidden += inquiry.weight(id) *
                     std::min(pause, activity.waiting(commands.thread[id],
                                                      {std::exchange(resumed, entered), entered}));
  });

  for (const auto& [place, stalls] : by_place) {
    const Occurrences& pauses = stalls.pauses;
    if (pauses.seen < kRecurring) continue;
    const std::string next = inquiry.name(pauses.largest) + inquiry.place(pauses.largest);
    inquiry.report(
        {.subject = next,
         .cost = pauses.time,
         .gain = stalls.hidden,
         .message = fmt::format(
             "The device idles {} times, for {} each, while the host is busy between {} and {}.",
             pauses.count_text(), duration_text(pauses.mean()), inquiry.name(stalls.previous),
             (inquiry.name(stalls.previous) == inquiry.name(pauses.largest)
                  ? "the next" + inquiry.place(pauses.largest)
                  : next)),
         .remedy = "Make that host code faster, or run it while the device works, before you wait.",
         .command = pauses.largest,
         // One long pause among short ones is a phase of the program, and no habit.
         .weight = pauses.time - pauses.largest_time});
  }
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
