#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

void find_serial_queues(const Inquiry& inquiry) {
  const Table& table = inquiry.table;
  const SelectedTrace& trace = inquiry.trace;
  if (table.queues.size() < 2) return;
  const auto fills_device = [&](const Shape& shape) {
    return inquiry.launches[shape.variant].groups.fills_device();
  };
  // Two commands gain nothing side by side when they need the same part of the device.
  const auto compete = [&](const Shape& one, const Shape& other) {
    const int kernels = one.kind->is_kernel() + other.kind->is_kernel();
    if (kernels == 0) return one.type == other.type || inquiry.is_cpu(one);
    return (kernels == 2 || inquiry.is_cpu(one)) && (fills_device(one) || fills_device(other));
  };

  struct Turns {
    Occurrences behind;
    CommandId ahead = kNoCommand;  // of the largest
    double overlap = 0;
  };
  std::map<std::uint32_t, Turns> by_device;
  trace.for_each_work([&](const Work& work) {
    const CommandId id = work.id;
    if (!work.placed || !trace.placed(work.previous)) return;
    const Shape& shape = *work.shape;
    const Shape& other = table.shape_of(work.previous);
    if (shape.queue.id == other.queue.id) return;
    Turns& turns = by_device[shape.queue.device];
    const Interval ahead = trace.execution(work.previous);
    turns.overlap += trace.weight(id) * static_cast<double>(common(ahead, work.ran).length());
    const HostTime ready = std::max({table.commands.returned[id], trace.released(id), ahead.begin});
    const std::int64_t waited =
        std::min(std::min(ahead.end, work.ran.begin) - ready, work.ran.length());
    if (waited <= 0 || !is_known(table.commands.returned[id]) || compete(shape, other)) return;
    // Each of two commands that take turns waits for the other, and only one wait can go.
    inquiry.add(turns.behind, id, static_cast<double>(waited) / 2);
    if (turns.behind.largest == id) turns.ahead = work.previous;
  });

  for (const auto& [device, turns] : by_device) {
    const Occurrences& behind = turns.behind;
    if (behind.seen < kRecurring || 10 * turns.overlap > behind.time) continue;
    const bool kernels = table.shape_of(behind.largest).kind->is_kernel() &&
                         table.shape_of(turns.ahead).kind->is_kernel();
    inquiry.report({.cost = behind.time,
                    .message = fmt::format(
                        "The device's queues take turns: {} times a command was ready, but began "
                        "only after one of another queue had ended, as {} did after {}.",
                        behind.count_text(), inquiry.name(behind.largest),
                        table.shape_of(behind.largest).kind == table.shape_of(turns.ahead).kind
                            ? "another launch of it"
                            : inquiry.name(turns.ahead)),
                    .remedy = kernels ? "Merge the kernels into one launch, or give each queue "
                                        "buffers of its own and flush both."
                                      : "Transfer from a mapped CL_MEM_ALLOC_HOST_PTR buffer, into "
                                        "a buffer that the running kernel does not use.",
                    .command = behind.largest});
  }
}

}  // namespace

const Query kQueuesNeverOverlap = {
    {"queues-never-overlap", "Commands of several queues were ready together, and ran in turn",
     "OpenCL lets queues overlap, but promises nothing. Many drivers run one kernel at a time, "
     "order commands that share a buffer, or overlap a transfer only from pinned memory. Kernels "
     "that fill the device are not counted. There is no estimate, since this driver may never "
     "overlap them.",
     "Merge small kernels into one launch. Give each queue its own buffers, flush each, and "
     "transfer from pinned memory."},
    find_serial_queues};

}  // namespace clwitness
