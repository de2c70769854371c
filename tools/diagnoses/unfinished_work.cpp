#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

// A region that does not wait leaves its work to code that is in no region.
void find_regions_left_early(const Inquiry& inquiry) {
  const CommandColumns& commands = inquiry.table.commands;
  if (inquiry.table.region_spans.empty()) return;
  std::map<RegionId, Occurrences> by_region;
  inquiry.trace.for_each_wait([&](const HostWait& wait) {
    if (wait.region != 0) return;
    inquiry.trace.for_each_paid(wait.time, [&](CommandId id, std::int64_t time) {
      if (commands.region[id] == 0 || commands.thread[id] != wait.thread || !inquiry.trace.has(id))
        return;
      inquiry.add(by_region[commands.region[id]], id, static_cast<double>(time));
    });
  });
  for (const auto& [region, late] : by_region) {
    inquiry.report(
        {.subject = inquiry.region_name(region),
         .cost = late.time,
         .message = fmt::format(
             "The time of {} leaves out {} of its work, such as {}, which ran after it had ended.",
             inquiry.region_name(region), duration_text(late.time), inquiry.name(late.largest)),
         .remedy = "To time the region, call clFinish before it ends.",
         .command = late.largest});
  }
}

void find_unfinished_work(const Inquiry& inquiry) {
  find_regions_left_early(inquiry);
  const Table& table = inquiry.table;
  const Integrity& integrity = table.info.integrity;
  // Otherwise the wait may be missing from the trace, or still going on.
  if ((!integrity.whole() && !integrity.live) || !table.info.open_calls.empty()) return;
  Occurrences left;
  double all = 0;
  inquiry.trace.for_each_work([&](const Work& work) {
    if (!work.shape->kind->is_kernel() && !hands_data_to_host(work.shape->type)) return;
    ++all;
    if (work.placed || inquiry.unflushed(work.id).known() ||
        inquiry.trace.timings().of(work.id).finished())
      return;
    const Distribution& like = inquiry.launches[work.shape->variant].durations;
    left.add(work.id, like.count() >= kRecurring ? like.mean() : 0, 1);
  });
  if (left.seen == 0) return;
  inquiry.report(
      {.cost = left.time,
       .message = fmt::format("Nothing had waited for {}, such as {}{}, when the {} ended, so a "
                              "stopwatch leaves out their time{}.",
                              counted(left.seen, "command"), inquiry.name(left.largest),
                              inquiry.place(left.largest), integrity.live ? "recording" : "program",
                              left.time > 0 ? ", about " + duration_text(left.time) : ""),
       .remedy = "Call clFinish before you stop the clock or exit.",
       .command = left.largest,
       .weight = std::max(left.time, inquiry.so_far().run * left.count / all)});
}

}  // namespace

const Query kUnfinishedWork = {
    {"unfinished-work", "Work that nobody had waited for when the run, region or cell ended",
     "Enqueuing only asks for work. A time taken before the work is over leaves it out, and work "
     "that is pending at exit may never run. Its length is taken from launches that did finish.",
     "Call clFinish before you stop the clock, leave the region or exit."},
    find_unfinished_work};

}  // namespace clwitness
