#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

void find_late_submits(const Inquiry& inquiry) {
  Occurrences late;
  Occurrences unsubmitted;
  std::uint64_t unflushed = 0;
  inquiry.trace.for_each_work([&](const Work& work) {
    const std::int64_t held = inquiry.held(work.id);
    if (held == 0) return;
    inquiry.add(late, work.id, static_cast<double>(held));
    inquiry.add(unsubmitted, work.id,
                static_cast<double>(inquiry.idle_before(work.id, kIdleNotSubmitted)));
    const HostTime flushed = inquiry.trace.flushed(work.id);
    unflushed += !is_known(flushed) || flushed > work.ran.begin - held;
  });
  if (late.seen < kRecurring) return;
  const bool in_driver = 2 * unsubmitted.time > late.time;

  inquiry.report(
      {.cost = late.time,
       .message = fmt::format(
           "The device idles {} times, for {} each, though its next command was enqueued long "
           "before: {}. The longest delay is {}, before {}{}.",
           late.count_text(), duration_text(late.mean()),
           in_driver ? "the driver submits it late" : "it is submitted, but starts late",
           duration_text(late.largest_time), inquiry.name(late.largest),
           inquiry.place(late.largest)),
       .remedy =
           2 * unflushed > late.seen
               ? "Call clFlush after every few launches, and leave the driver's thread a free core."
           : in_driver ? "The queue was flushed, so leave the driver's thread a free core, or use "
                         "fewer and longer kernels."
                       : "See whether another program, or the display, uses the device.",
       .command = late.largest,
       .weight = late.time - late.largest_time});
}

}  // namespace

const Query kLateSubmit = {
    {"late-submit", "The driver holds commands back while the device is idle",
     "The next command was enqueued and depended on nothing, and yet began over 0.1 ms late, again "
     "and again. Drivers collect commands into batches on a thread of their own. There is no "
     "estimate, since the trace cannot show what the driver would do otherwise.",
     "Flush after every few launches, leave a core free for the driver, and see whether another "
     "program uses the device."},
    find_late_submits};

}  // namespace clwitness
