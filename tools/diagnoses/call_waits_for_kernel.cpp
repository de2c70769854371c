#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

// Whether `region` is `outer`, or lies inside it.
bool lies_in(const TraceInfo& info, RegionId region, RegionId outer) {
  while (region > outer) region = info.regions[region].parent;
  return region == outer;
}

void find_calls_that_wait(const Inquiry& inquiry) {
  struct Billed {
    HostWait longest;
    Occurrences waits;
    std::map<std::uint32_t, Occurrences> kernels;  // by variant
  };
  const Table& table = inquiry.table;
  const SelectedTrace& trace = inquiry.trace;
  // By the region that waited, or else by the kind of the transfer.
  std::map<std::pair<RegionId, std::uint32_t>, Billed> by_payer;
  trace.for_each_wait([&](const HostWait& wait) {
    if (wait.latest == kNoCommand || !trace.has(wait.region, wait.time)) return;
    const Shape& latest = table.shape_of(wait.latest);
    // A pipeline waits for older commands than its latest.
    const HostTime done = table.commands.implied_done[wait.latest];
    const bool after_transfer =
        !latest.kind->is_kernel() && is_known(done) && done <= wait.time.end;
    if (!after_transfer && wait.region == 0) return;
    Billed* billed = nullptr;
    trace.for_each_paid(wait.time, [&](CommandId id, std::int64_t time) {
      const Shape& shape = table.shape_of(id);
      if (!shape.kind->is_kernel() || id > wait.latest || table.commands.thread[id] != wait.thread)
        return;
      const bool by_region = !lies_in(table.info, table.commands.region[id], wait.region);
      if (!by_region && (!after_transfer || shape.queue.id != latest.queue.id)) return;
      if (billed == nullptr) {
        billed = &by_payer[by_region ? std::pair(wait.region, 0U)
                                     : std::pair(RegionId{0}, latest.kind->id)];
        billed->waits.add(wait.latest, static_cast<double>(wait.time.length()), trace.weight(id));
        if (billed->waits.largest == wait.latest) billed->longest = wait;
      }
      inquiry.add(billed->kernels[shape.variant], id, static_cast<double>(time));
    });
  });

  for (const auto& [payer, billed] : by_payer) {
    const RegionId region = payer.first;
    const HostWait& wait = billed.longest;
    const bool blocking = wait.kind == WaitKind::kTransfer;
    double paid = 0;
    for (const auto& [variant, part] : billed.kernels) paid += part.time;
    // One wait at the end of a stream of commands is plainly for them all.
    if (2 * paid < billed.waits.time ||
        (region == 0 && !blocking && billed.waits.seen < kRecurring))
      continue;
    const Occurrences& most = greatest(billed.kernels);
    const RegionId source = table.commands.region[most.largest];
    const std::string& function = table.shape_of(wait.latest).function;
    const std::string call = (function.empty() ? inquiry.name(wait.latest) : printable(function)) +
                             inquiry.place(wait.latest);
    const std::string who = region != 0 ? inquiry.region_name(region)
                            : blocking  ? call
                                        : "the wait after " + call;

    const bool one_kernel = std::ranges::all_of(billed.kernels, [&](const auto& entry) {
      return table.shape_of(entry.second.largest).kind == table.shape_of(most.largest).kind;
    });
    inquiry.report({.subject = who,
                    .cost = most.time,
                    .message = fmt::format(
                        "Of the {} that {} {}, {} is the time of {} {}, which was enqueued {}.",
                        duration_text(billed.waits.time), who, region != 0 ? "waits" : "takes",
                        duration_text(std::min(paid, billed.waits.time)),
                        one_kernel ? "kernel" : "kernels, above all", inquiry.name(most.largest),
                        region != 0 && source != 0 ? "in " + inquiry.region_name(source)
                                                   : "earlier" + inquiry.place(most.largest)),
                    .remedy = fmt::format(
                        "A stopwatch bills the wrong step: work on the kernel, and to time it, "
                        "call clFinish {}.",
                        region != 0 && source != 0 ? "before its region ends" : "after its launch"),
                    .time = wait.time,
                    .command = most.largest,
                    .weight = paid});
  }
}

}  // namespace

const Query kCallWaitsForKernel = {
    {"call-waits-for-kernel", "A call or region whose time is an earlier kernel's",
     "A launch returns at once, and the next call that blocks waits for the kernel. A stopwatch so "
     "shows a fast kernel and a slow transfer. No time is lost, and there is nothing to gain from "
     "the call itself.",
     "Work on the kernel that is named. To time a step with a stopwatch, call clFinish at its "
     "end."},
    find_calls_that_wait};

}  // namespace clwitness
