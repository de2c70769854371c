#include <fmt/core.h>

#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

void find_launch_bound(const Inquiry& inquiry) {
  struct Stream {
    Distribution gaps;
    Occurrences idle;
    Occurrences work;
  };
  const Activity& activity = inquiry.activity();
  std::vector<Stream> by_kind(inquiry.table.kinds.size());
  inquiry.for_each_command([&](CommandId id, CommandId previous) {
    if (previous == kNoCommand || !activity.placed(id) || !activity.placed(previous) ||
        inquiry.follows_wait(id) || inquiry.table.shape_of(id).blocking ||
        inquiry.idle_before(id, IdleCause::kUnknown) != 0) {
      return;
    }
    Stream& stream = by_kind[inquiry.table.shape_of(id).kind->id];
    stream.gaps.add(inquiry.launch_gap(id));
    inquiry.add(stream.idle, id, static_cast<double>(inquiry.launch_gap(id)));
    inquiry.add(stream.work, id, static_cast<double>(activity.execution(id).length()));
  });

  Occurrences gaps;
  double work = 0;
  std::size_t kinds = 0;
  for (const Stream& stream : by_kind) {
    const double usual_gap = stream.idle.mean() * usual_share(stream.gaps);
    if (stream.work.seen < kRecurring || 3 * usual_gap < stream.work.mean()) continue;
    ++kinds;
    gaps.seen += stream.idle.seen;
    gaps.count += stream.idle.count;
    gaps.time += stream.idle.time;
    work += stream.work.time;
    if (stream.idle.time > gaps.largest_time) {
      std::tie(gaps.largest, gaps.largest_time) = std::pair(stream.work.largest, stream.idle.time);
    }
  }
  if (kinds == 0) return;
  const CommandId usual = gaps.largest;
  const Shape& shape = inquiry.table.shape_of(usual);
  Diagnosis found{
      .cost = gaps.time,
      .message = fmt::format(
          "{} short commands, {} {}{}, take {} each, and the device idles for {} between them: the "
          "launches set the pace.",
          gaps.count_text(), kinds == 1 ? "all" : "above all", inquiry.name(usual),
          inquiry.place(usual), duration_text(work / gaps.count), duration_text(gaps.mean())),
      .remedy =
          "Do the same work in a tenth as many launches, by fusing kernels or looping inside one.",
      .command = usual};
  // A GPU's driver takes much longer over a launch that has an event.
  if (shape.event == Shape::Event::kAdded && !inquiry.is_cpu(shape)) {
    found.message += " Recording adds to both figures.";
  } else {
    found.gain = std::min(gaps.time, 0.9 * (gaps.time + work));
  }
  inquiry.report(std::move(found));
}

}  // namespace

const Query kLaunchBound = {
    {"launch-bound", "Commands so short that launching them sets the pace",
     "The program does not wait, but the device finishes each command before the next is ready, "
     "and is idle for a quarter of the time or more. A faster kernel would change little.",
     "Fuse kernels, move the loop into the kernel, or give each launch more items. Set only the "
     "arguments that change."},
    find_launch_bound};

}  // namespace clwitness
