#include <set>
#include <utility>

#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

struct Remade {
  std::uint64_t count = 0;
  double time = 0;
  Interval first;
  CommandId before = kNoCommand;  // the command that followed the latest

  void add(Interval call, double cost) {
    if (count++ == 0) first = call;
    time += cost;
  }
};

// What the first command after an allocation pays for it. A GPU's driver allocates as it launches.
// On a CPU the command itself faults the pages in, at up to 8 us each.
double first_use_cost(const Inquiry& inquiry, CommandId id, std::uint64_t bytes) {
  // A smaller buffer comes from pages that the process has had before.
  constexpr std::uint64_t kFreshPages = 32 << 20;
  if (!inquiry.trace.placed(id)) return 0;
  if (!inquiry.is_cpu(inquiry.table.shape_of(id))) {
    return static_cast<double>(
        std::max<std::int64_t>(inquiry.launch_gap(id) + inquiry.held(id) - kLaunchScale, 0));
  }
  return bytes < kFreshPages ? 0
                             : std::min(static_cast<double>(inquiry.trace.execution(id).length()),
                                        2 * static_cast<double>(bytes));
}

void find_object_churn(const Inquiry& inquiry) {
  const Table& table = inquiry.table;
  std::set<std::pair<std::string_view, std::uint64_t>> kernels;
  for (const Shape* shape : table.shapes()) {
    if (!shape->name.empty()) kernels.emplace(shape->name, shape->build);
  }
  std::size_t kernels_made = 0;
  std::set<std::pair<std::string_view, std::uint64_t>> made;
  std::map<std::string_view, Remade> by_function;
  Remade buffers;
  std::uint64_t bytes = 0;
  std::uint64_t released = 0;  // and not yet made again
  double releasing = 0;
  CommandId next = 0;
  CommandId charged = kNoCommand;
  for (std::uint64_t index = 0; index < table.calls.size; ++index) {
    const Call::Kind kind = table.calls.kind[index];
    if (kind != Call::Kind::kAllocate && kind != Call::Kind::kSetup && kind != Call::Kind::kOther)
      continue;
    const Call call = table.call(index);
    const Interval when = {call.entered, call.returned};
    const auto time = static_cast<double>(when.length());
    if (call.function == "clReleaseMemObject") {
      ++released;
      // A release may wait for the commands that use the buffer, which reuse would not save.
      releasing += time - static_cast<double>(inquiry.trace.working(when));
    }
    if (!call.function.starts_with("clCreate") || call.result != 0) continue;
    while (next < table.commands.size && table.commands.returned[next] < call.returned) ++next;
    const bool again =
        !made.emplace(call.function, call.bytes).second && inquiry.trace.has(call.region, when);
    if (kind == Call::Kind::kSetup) {
      // Several that are made together are set-up. repeated-build tells programs apart.
      Remade& remade = by_function[call.function];
      if (std::exchange(remade.before, next) == next || !again ||
          call.function.starts_with("clCreateProgram"))
        continue;
      // The trace does not say which kernel was made, so each that ran is allowed one.
      if (call.function == "clCreateKernel" && ++kernels_made < kernels.size()) continue;
      remade.add(when, time);
    } else if (again && released > 0) {
      --released;
      const double first_use =
          std::exchange(charged, next) != next ? first_use_cost(inquiry, next, call.bytes) : 0;
      buffers.add(when, time + std::exchange(releasing, 0) + first_use);
      bytes = std::max(bytes, call.bytes);
    }
  }

  if (buffers.count >= kRecurring) {
    inquiry.report({.subject = "buffers",
                    .cost = buffers.time,
                    .message = fmt::format(
                        "The program releases a buffer or image and makes a new one {} times{}. "
                        "Making, first using and releasing them takes {}.",
                        grouped(buffers.count),
                        bytes >= kLargeTransfer ? ", for sizes up to " + bytes_text(bytes) : "",
                        duration_text(buffers.time)),
                    .remedy = "Keep the buffers and use them again, or take them from a pool.",
                    .time = buffers.first});
  }
  for (const auto& [function, remade] : by_function) {
    if (remade.count < kRecurring) continue;
    inquiry.report(
        {.subject = std::string(function),
         .cost = remade.time,
         .gain = remade.time,
         .message = fmt::format("The program calls {} again between its commands, {} times.",
                                printable(function), grouped(remade.count)),
         .remedy = "Make each once, and keep it.",
         .time = remade.first});
  }
}

}  // namespace

const Query kObjectChurn = {
    {"object-churn", "Buffers, kernels, queues or contexts are made again and again",
     "A new buffer also costs at its first use, when the driver or the system finds it pages. That "
     "cost is mixed with the work, so buffers get a time at stake and no estimate. For other "
     "objects the gain is the time of the repeated calls.",
     "Make objects once, outside the loop. In PyOpenCL, pass a pyopencl.tools.MemoryPool as the "
     "allocator, and look each kernel up once."},
    find_object_churn};

}  // namespace clwitness
