#include "tools/report/call_split.h"

namespace clwitness {
namespace {

// Only the commands of `queue` count, unless that is 0.
CallSplit split_on_queue(const ReportedTrace& trace, Interval time, CommandId own,
                         std::uint32_t queue) {
  CallSplit split;
  TimeParts& parts = split.parts;
  std::vector<CallSplit::Cause>& causes = split.causes;
  trace.activity().for_each_paid(time, [&](CommandId id, std::int64_t paid) {
    const Shape& shape = trace.table().shape_of(id);
    if (queue != 0 && shape.queue.id != queue) return;
    // Devices that work side by side cannot take more than the call did.
    const double share =
        std::min(static_cast<double>(paid), static_cast<double>(time.length()) - parts.total());
    (id == own ? parts.own : parts.waiting) += share;
    if (id == own) return;
    if (causes.empty() || causes.back().kind != shape.kind) causes.push_back({shape.kind});
    ++causes.back().commands;
    causes.back().time += share;
  });
  parts.driver = static_cast<double>(time.length()) - parts.total();
  if (causes.size() < 2) return split;

  std::map<std::uint32_t, CallSplit::Cause> by_kind;
  for (const auto& [kind, commands, paid] : std::exchange(causes, {})) {
    CallSplit::Cause& sum = by_kind[kind->id];
    sum = {kind, sum.commands + commands, sum.time + paid};
  }
  for (const auto& [kind, cause] : by_kind) causes.push_back(cause);
  std::ranges::stable_sort(causes, std::greater(), &CallSplit::Cause::time);
  return split;
}

}  // namespace

TimeParts& TimeParts::operator+=(const TimeParts& other) {
  waiting += other.waiting;
  own += other.own;
  driver += other.driver;
  unknown += other.unknown;
  return *this;
}

CallSplit split_wait(const ReportedTrace& trace, Interval time, CommandId own) {
  CallSplit split = split_on_queue(trace, time, own, 0);
  TimeParts& parts = split.parts;
  const std::int64_t open =
      trace.unplaced().length_within(time) + trace.unrecorded().length_within(time);
  parts.unknown = std::min(parts.driver, static_cast<double>(open));
  parts.driver -= parts.unknown;
  return split;
}

// The device being busy during a slow call proves nothing. Commands of its own queue must also have
// ended, and taken most of the call's time.
std::optional<CallSplit> split_enqueue(const ReportedTrace& trace, CommandId id) {
  const Interval time = trace.enqueue_call(id);
  if (!time.known() || trace.table().commands.result[id] != 0) return std::nullopt;
  if (trace.blocks(id) || is_known(trace.table().commands.isolated_until[id])) {
    return split_wait(trace, time, id);
  }
  if (time.length() < kLaunchScale) return std::nullopt;
  CallSplit split = split_on_queue(trace, time, id, trace.table().shape_of(id).queue.id);
  if (split.parts.driver > split.parts.total() / 2) return std::nullopt;
  return split;
}

bool is_wait(const CallColumns& calls, std::uint64_t index) {
  const Call::Kind kind = calls.kind[index];
  return kind == Call::Kind::kFinish || kind == Call::Kind::kWait ||
         (kind == Call::Kind::kPoll && calls.repeats[index] > 0);
}

}  // namespace clwitness
