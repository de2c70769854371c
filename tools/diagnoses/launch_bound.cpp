#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

void find_launch_bound(const Inquiry& inquiry) {
  struct Stream {
    Distribution gaps;
    Occurrences idle;
    Occurrences work;
  };
  std::vector<Stream> by_kind(inquiry.table.kinds.size());
  inquiry.trace.for_each_work([&](const Work& work) {
    if (!work.placed || !inquiry.trace.placed(work.previous) || inquiry.follows_wait(work.id) ||
        work.shape->blocking || inquiry.idle_before(work.id, kIdleUnknown) != 0) {
      return;
    }
    Stream& stream = by_kind[work.shape->kind->id];
    const std::int64_t gap = inquiry.launch_gap(work.id);
    stream.gaps.add(gap);
    inquiry.add(stream.idle, work.id, static_cast<double>(gap));
    inquiry.add(stream.work, work.id, work.time());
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
