#include <fmt/core.h>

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

void find_slow_transfers(const Inquiry& inquiry) {
  // By kind and size class, since a cache makes small copies fast. Values are picoseconds a byte.
  struct Rates {
    Distribution costs;
    double usual_best = 0;
    Occurrences slow;
    double slow_bytes = 0;
  };
  const Table& table = inquiry.table;
  std::map<std::tuple<std::uint32_t, int, CommandType>, Rates> classes;
  const auto for_each_transfer = [&](auto visit) {
    inquiry.for_each_command([&](CommandId id, CommandId) {
      const Shape& shape = table.shape_of(id);
      if (!inquiry.activity().placed(id) || !crosses_to_host(shape)) return;
      const auto time = static_cast<double>(inquiry.activity().execution(id).length());
      if (time < kLaunchScale) return;
      visit(id, classes[{shape.queue.device, std::bit_width(shape.bytes), shape.type}], time,
            static_cast<double>(shape.bytes));
    });
  };
  for_each_transfer([](CommandId, Rates& rates, double time, double bytes) {
    rates.costs.add(nearest_integer(1000 * time / bytes));
  });
  for (auto& [key, rates] : classes)
    rates.usual_best = static_cast<double>(rates.costs.quantile(0.1)) / 1000;
  for_each_transfer([&](CommandId id, Rates& rates, double time, double bytes) {
    if (time < 2 * rates.usual_best * bytes) return;
    inquiry.add(rates.slow, id, time);
    rates.slow_bytes += inquiry.weight(id) * bytes;
  });

  for (const auto& [key, rates] : classes) {
    const Occurrences& slow = rates.slow;
    // A busy machine delays a few of many.
    if (slow.seen == 0 || 5 * slow.seen < rates.costs.count() || rates.usual_best <= 0) continue;
    const double gain = slow.time - rates.usual_best * rates.slow_bytes;
    const bool reads = hands_data_to_host(std::get<2>(key));

    inquiry.report(
        {.subject = inquiry.name(slow.largest),
         .cost = slow.time,
         .gain = gain,
         .message = fmt::format(
             "{} of {}{} ran at {:.3g} GB/s, where others of that size reach {:.3g} GB/s. {}",
             counted(nearest_integer(slow.count), reads ? "read" : "write"),
             megabytes_text(rates.slow_bytes / slow.count), inquiry.place(slow.largest),
             rates.slow_bytes / slow.time, 1 / rates.usual_best,
             reads ? "The usual cause is host memory that is new, or not pinned."
                   : "The usual cause is a new buffer, or host memory that is not pinned."),
         .remedy =
             reads ? "Read into one array that you keep, or into a mapped CL_MEM_ALLOC_HOST_PTR "
                     "buffer."
                   : "Write to a buffer that you keep, from a mapped CL_MEM_ALLOC_HOST_PTR buffer.",
         .command = slow.largest,
         // Memory that is kept is still new once.
         .weight = gain * (1 - 1 / slow.count)});
  }
}

}  // namespace

const Query kSlowTransfer = {
    {"slow-transfer", "Reads or writes at under half the rate that this device reaches",
     "A transfer into memory that was never touched pays a fault for each page, and one from "
     "pageable memory goes through a staging buffer. The rate to reach is that of the program's "
     "faster transfers of the same size, and the gain is the difference.",
     "Keep host arrays and buffers from one transfer to the next. On a GPU with its own memory, "
     "transfer through a buffer made with CL_MEM_ALLOC_HOST_PTR and mapped once."},
    find_slow_transfers};

}  // namespace clwitness
