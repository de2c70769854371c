#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

void find_wait_per_launch(const Inquiry& inquiry) {
  struct RoundTrips {
    Occurrences idle;
    Distribution first_gaps;
    double work = 0;
    double waiting = 0;
    std::map<std::uint32_t, Occurrences> after;  // by the kind of the longest command before it
  };
  const SelectedTrace& trace = inquiry.trace;
  const CommandColumns& commands = inquiry.table.commands;
  std::map<WaitKind, RoundTrips> by_wait;
  RoundTrips* open = nullptr;
  Occurrences batch;  // the work since the last wait
  trace.for_each_work([&](const Work& work) {
    const CommandId id = work.id;
    const CommandId previous = work.previous;
    const WaitKind wait = trace.wait_before(id);
    const double weight = work.placed ? trace.weight(id) : 0;
    // A driver may copy a large transfer outside its counters, and would do so without the wait.
    const bool copies =
        previous != kNoCommand &&
        std::max(work.shape->bytes, inquiry.table.shape_of(previous).bytes) >= kLargeTransfer;
    const std::int64_t gap = std::min(inquiry.launch_gap(id), copies ? kLaunchScale : INT64_MAX);
    const auto idle = static_cast<double>(gap);
    if (wait != WaitKind::kNone || previous == kNoCommand) {
      const bool counts = previous != kNoCommand && weight > 0 && idle > 0;
      open = counts ? &by_wait[wait] : nullptr;
      if (counts) {
        const CommandId longest = batch.seen != 0 ? batch.largest : previous;
        open->idle.add(id, idle, weight);
        open->first_gaps.add(gap);
        open->after[inquiry.table.shape_of(longest).kind->id].add(longest, idle, weight);
      }
      batch = {};
    } else if (open != nullptr && inquiry.follows_wait(id)) {
      open->idle.time += idle * weight;
    }
    if (weight == 0) return;
    batch.add(id, work.time(), 1);
    if (open == nullptr) return;
    open->work += work.time() * weight;
    const CommandId next = commands.next_on_queue[id];
    open->waiting +=
        weight * trace.waiting(commands.thread[id], {commands.entered[id], commands.entered[next]});
  });

  for (const auto& [wait, trips] : by_wait) {
    if (trips.idle.seen < kRecurring) continue;
    const CommandId usual = greatest(trips.after).largest;
    // Without its waits, the loop runs at the pace of the host or of the device. On a CPU they
    // would then compete for cores, at a cost that the trace does not show.
    std::optional<double> gain;
    if (!inquiry.is_cpu(inquiry.table.shape_of(usual)))
      gain = std::min(trips.idle.time, trips.waiting);
    const bool transfers = wait == WaitKind::kTransfer;
    const char* how = transfers                   ? "in a blocking transfer"
                      : wait == WaitKind::kFinish ? "in clFinish"
                      : wait == WaitKind::kPoll   ? "by polling an event"
                                                  : "for an event";
    inquiry.report(
        {.subject = how,
         .cost = trips.idle.time,
         .gain = gain,
         .message = fmt::format("The program waits {} {} times, most often after {}{}. Each time "
                                "the device then idles for {}, after {} of work.",
                                how, trips.idle.count_text(), inquiry.name(usual),
                                inquiry.place(usual), duration_text(trips.idle.mean()),
                                duration_text(trips.work / trips.idle.count)),
         .remedy = transfers ? "Keep the data on the device and transfer it once, or make the "
                               "transfers non-blocking and wait once."
                             : "Enqueue many commands, and wait once after the last.",
         .command = usual,
         .weight = trips.idle.time * usual_share(trips.first_gaps)});
  }
}

}  // namespace

const Query kWaitPerLaunch = {
    {"wait-per-launch", "The host waits so often that the round trips add up",
     "After each wait the device is idle until the host has woken, enqueued the next command, and "
     "the driver has started it. Without the waits the loop runs at the pace of the host or of the "
     "device, whichever is slower, and the gain is the difference. A CPU device gets no estimate, "
     "since its threads would then compete with the host.",
     "Enqueue many commands before you wait: an in-order queue keeps their order. Test for "
     "convergence, or read results back, only every so many steps."},
    find_wait_per_launch};

}  // namespace clwitness
