#include "tools/report/host_calls.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace clwitness {
namespace {

using Mode = CallSignature::Mode;

constexpr std::size_t kSizedGroups = 1024;
constexpr std::size_t kSlowestKept = 20;
constexpr std::size_t kCausesKept = 16;

bool is_among_slowest(const std::vector<SlowCall>& slowest, double duration) {
  return slowest.size() < kSlowestKept || duration > slowest.back().duration();
}

void keep_if_slow(std::vector<SlowCall>& slowest, const SlowCall& call) {
  if (!is_among_slowest(slowest, call.duration())) return;
  slowest.insert(
      std::ranges::upper_bound(slowest, call.duration(), std::greater(), &SlowCall::duration),
      call);
  slowest.resize(std::min(slowest.size(), kSlowestKept));
}

CallGroup& bounded_group(std::map<CallSignature, CallGroup>& groups, CallSignature signature) {
  if (groups.size() >= kSizedGroups && !groups.contains(signature)) {
    signature.bytes = signature.work_items = 0;
  }
  if (groups.size() >= kMaxKinds && signature.kernel && !groups.contains(signature)) {
    signature.command = kOtherKernels;
  }
  CallGroup& group = groups[signature];
  if (group.durations.empty()) group.slowest.signature = signature;
  return group;
}

CallSplit all_in_driver(HostTime entered, HostTime returned) {
  return {.parts = {.driver = static_cast<double>(returned - entered)}};
}

Blocking blocking_of(const std::optional<CallSplit>& split) {
  if (!split) return Blocking::kNone;
  return split->untimed.empty() ? Blocking::kExplained : Blocking::kUnexplained;
}

Mode mode_of(const Call& call) {
  // A run of polls of one event is a wait by other means.
  const bool waits = call.kind == Call::Kind::kFinish || call.kind == Call::Kind::kWait ||
                     (call.kind == Call::Kind::kPoll && call.repeats > 0);
  return waits ? Mode::kWait : call.kind == Call::Kind::kBuild ? Mode::kBuild : Mode::kOther;
}

}  // namespace

void CallGroup::merge(const CallGroup& other) {
  if (durations.empty() || other.slowest.duration() > slowest.duration()) slowest = other.slowest;
  durations.merge(other.durations);
  parts += other.parts;
  waited_for.merge(other.waited_for);
  blocked += other.blocked;
  blocked_parts += other.blocked_parts;
}

void HostCalls::merge(const HostCalls& other) {
  for (const auto& [signature, group] : other.groups) bounded_group(groups, signature).merge(group);
  for (const SlowCall& call : other.slowest) keep_if_slow(slowest, call);
  back_pressure.merge(other.back_pressure);
}

Blocking HostCallsBuilder::add(const CommandRow& row) {
  const Command& command = row.command;
  if (command.returned < command.entered) return Blocking::kNone;
  CallGroup& group = group_of(row);
  std::optional<CallSplit> split = backlog_.add(row);
  if (split) {
    ++group.blocked;
    group.blocked_parts += split->parts;
  } else if (row.blocking()) {
    split = dependencies_.split(row);
  }
  const Blocking blocking = blocking_of(split);
  record(group, command.thread, command.entered,
         split ? std::move(*split) : all_in_driver(command.entered, command.returned));
  return blocking;
}

Blocking HostCallsBuilder::add(const Call& call) {
  std::optional<CallSplit> split;
  if (mode_of(call) == Mode::kWait) split = dependencies_.split(call);
  const Blocking blocking = blocking_of(split);
  record(group_of(call), call.thread, call.entered,
         split ? std::move(*split) : all_in_driver(call.entered, call.returned));
  return blocking;
}

HostCalls HostCallsBuilder::result() {
  calls_.back_pressure = backlog_.back_pressure();
  return std::move(calls_);
}

CallGroup& HostCallsBuilder::group_of(const CommandRow& row) {
  const Shape& shape = row.shape();
  const std::vector<std::uint64_t>& sizes = shape.global_size;
  const std::uint64_t work_items =
      std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{!sizes.empty()}, std::multiplies());
  const EnqueueKey key{row.kind, row.blocking(), shape.bytes, work_items};
  if (enqueue_groups_.size() > 2 * kMaxKinds) enqueue_groups_.clear();
  CallGroup*& group = enqueue_groups_[key];
  if (group == nullptr) {
    const CommandKind& kind = kinds_[row.kind];
    group = &bounded_group(calls_.groups,
                           {shape.function, row.blocking() ? Mode::kBlocking : Mode::kNonBlocking,
                            kind.label(), !kind.name.empty(), shape.bytes, work_items});
  }
  return *group;
}

CallGroup& HostCallsBuilder::group_of(const Call& call) {
  const Mode mode = mode_of(call);
  CallGroup*& group = call_groups_[{call.function, mode}];
  if (group == nullptr) group = &bounded_group(calls_.groups, {std::string(call.function), mode});
  return *group;
}

void HostCallsBuilder::record(CallGroup& group, std::uint32_t thread, HostTime entered,
                              CallSplit split) {
  const double duration = split.parts.total();
  const bool slowest_of_group = group.durations.empty() || duration > group.slowest.duration();
  group.durations.add(static_cast<std::int64_t>(duration));
  group.parts += split.parts;
  for (const Cause& cause : split.causes) group.waited_for.add(cause.what, cause.time);
  if (!slowest_of_group && !is_among_slowest(calls_.slowest, duration)) return;
  split.causes.resize(std::min(split.causes.size(), kCausesKept));
  const SlowCall call{group.slowest.signature, process_, thread, entered, std::move(split)};
  keep_if_slow(calls_.slowest, call);
  if (slowest_of_group) group.slowest = call;
}

}  // namespace clwitness
