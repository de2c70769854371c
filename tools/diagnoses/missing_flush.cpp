#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

void find_missing_flushes(const Inquiry& inquiry) {
  const SelectedTrace& trace = inquiry.trace;
  Occurrences held;
  double polled = 0;
  double gain = 0;
  trace.for_each_work([&](const Work& work) {
    const CommandId id = work.id;
    const Interval time = inquiry.unflushed(id);
    if (!time.known()) return;
    const std::uint32_t thread = inquiry.table.commands.thread[id];
    const auto length = static_cast<double>(time.length());
    inquiry.add(held, id, length);
    polled += trace.weight(id) * trace.waiting(thread, time);
    // An earlier start shortens only the host's waits.
    gain += trace.weight(id) *
            std::min(length, trace.waiting(thread, {time.begin, time.end + time.length()}));
  });
  if (held.seen == 0) return;
  const bool polls = 2 * polled > held.time;

  inquiry.report(
      {.cost = held.time,
       .gain = gain,
       .message = fmt::format(
           "{}{} lay in its queue for {} while the host {}, because nothing had flushed the "
           "queue.{}",
           inquiry.name(held.largest), inquiry.place(held.largest),
           duration_text(held.largest_time), polls ? "polled for its end" : "did other work",
           held.seen > 1 ? fmt::format(" That happened {} times.", held.count_text()) : ""),
       .remedy = polls ? "Call clFlush before you poll." : "Call clFlush after you enqueue it.",
       .command = held.largest,
       .weight = held.time});
}

}  // namespace

const Query kMissingFlush = {
    {"missing-flush", "Work does not start until the program waits for it, or never",
     "A driver may hold commands until the queue is flushed. Waits and blocking calls flush it, "
     "but asking for an event's status does not, so a loop that polls can hang. The gain is the "
     "part of the host's waits that an earlier start would save.",
     "Call clFlush after the last enqueue, before you poll or turn to other work."},
    find_missing_flushes};

}  // namespace clwitness
