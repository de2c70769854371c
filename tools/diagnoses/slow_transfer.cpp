#include <bit>

#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

bool crosses_to_host(const Shape& shape) {
  constexpr CommandType kReadBuffer = 0x11F3;
  constexpr CommandType kWriteBuffer = 0x11F4;
  constexpr std::uint64_t kUseHostPointer = 8;  // such a transfer need copy nothing
  return (shape.type == kReadBuffer || shape.type == kWriteBuffer) && shape.bytes != 0 &&
         (shape.memory.empty() || (shape.memory[0].flags & kUseHostPointer) == 0);
}

// The transfers of one type and size class, since a cache makes small copies fast.
struct Rates {
  Distribution costs;  // in picoseconds a byte
  double best = 0;     // in nanoseconds a byte
  bool calibrated = false;
  Occurrences slow;
  double slow_bytes = 0;
};

// The program's own faster transfers set the mark, or the calibration's if those are all slow.
void find_best_rate(const Inquiry& inquiry, const Shape& shape, Rates& rates) {
  rates.best = static_cast<double>(rates.costs.quantile(0.1)) / 1000;
  const Calibration* calibration = inquiry.trace.timings().calibration(shape.queue.device);
  if (calibration == nullptr || shape.bytes < kLargeTransfer) return;
  const auto pinned = calibration->byte_cost.find(shape.type);
  // A CPU's calibration may have run from its cache.
  const double margin = inquiry.is_cpu(shape) ? 4 : 2;
  if (pinned == calibration->byte_cost.end() || rates.best < margin * pinned->second) return;
  rates.best = pinned->second;
  rates.calibrated = true;
}

void find_slow_transfers(const Inquiry& inquiry) {
  const Table& table = inquiry.table;
  std::map<std::tuple<std::uint32_t, int, CommandType>, Rates> classes;
  const auto for_each_transfer = [&](auto visit) {
    inquiry.trace.for_each_work([&](const Work& work) {
      const Shape& shape = *work.shape;
      if (!work.placed || !crosses_to_host(shape) || work.time() < kLaunchScale) return;
      visit(work, classes[{shape.queue.device, std::bit_width(shape.bytes), shape.type}],
            static_cast<double>(shape.bytes));
    });
  };
  for_each_transfer([](const Work& work, Rates& rates, double bytes) {
    rates.costs.add(std::max<std::int64_t>(nearest_integer(1000 * work.time() / bytes), 1));
  });
  if (classes.empty()) return;
  for_each_transfer([&](const Work& work, Rates& rates, double bytes) {
    if (rates.best == 0) find_best_rate(inquiry, *work.shape, rates);
    if (work.time() < 2 * rates.best * bytes) return;
    inquiry.add(rates.slow, work.id, work.time());
    rates.slow_bytes += inquiry.trace.weight(work.id) * bytes;
  });

  for (const auto& [key, rates] : classes) {
    const Occurrences& slow = rates.slow;
    // A busy machine delays a few of many, and memory that is kept is still new once.
    if (slow.seen < 2 || 5 * slow.seen < rates.costs.count()) continue;
    const bool reads = hands_data_to_host(std::get<2>(key));
    const bool pin = rates.calibrated && !inquiry.is_cpu(table.shape_of(slow.largest));
    inquiry.report(
        {.subject = inquiry.name(slow.largest),
         .cost = slow.time,
         .gain = slow.time - rates.best * rates.slow_bytes,
         .message = fmt::format(
             "{} {} of {}{} ran at {:.3g} GB/s, where {} {:.3g} GB/s{}.", slow.count_text(),
             reads ? "reads" : "writes", bytes_text(rates.slow_bytes / slow.count),
             inquiry.place(slow.largest), rates.slow_bytes / slow.time,
             rates.calibrated ? "this device reaches" : "others of that size reach", 1 / rates.best,
             pin ? " with pinned memory" : ""),
         .remedy = pin ? "Make a buffer with CL_MEM_ALLOC_HOST_PTR, map it once, and use that as "
                         "the host's array."
                   : reads ? "Memory that was never touched is the usual cause, so read into one "
                             "array that you keep."
                           : "Memory that was never touched is the usual cause, so write to one "
                             "buffer that you keep.",
         .command = slow.largest});
  }
}

}  // namespace

const Query kSlowTransfer = {
    {"slow-transfer", "Reads or writes at under half the rate that this device reaches",
     "A transfer into memory that was never touched pays a fault for each page, and one from "
     "pageable memory goes through a staging buffer. The rate to reach is that of the program's "
     "faster transfers of the same size, or the calibration's from pinned memory. The gain is the "
     "difference.",
     "Keep host arrays and buffers from one transfer to the next. On a GPU with its own memory, "
     "transfer through a buffer made with CL_MEM_ALLOC_HOST_PTR and mapped once."},
    find_slow_transfers};

}  // namespace clwitness
