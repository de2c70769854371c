#include "tools/report/call_split.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

namespace clwitness {
namespace {

std::string cause_name(std::uint32_t kind, const CommandKinds& kinds) {
  if (kind == Stretch::kUserEvent) return "a user event";
  if (kind == Stretch::kForgotten) return "still earlier commands";
  return kinds.phrase(kind);
}

}  // namespace

TimeParts& TimeParts::operator+=(const TimeParts& other) {
  waiting += other.waiting;
  own += other.own;
  driver += other.driver;
  unknown += other.unknown;
  return *this;
}

void CallSplit::leave_unexplained(std::string culprit) {
  parts.unknown += std::exchange(parts.driver, 0);
  untimed = std::move(culprit);
}

CallSplit split_call(HostTime entered, HostTime returned, std::vector<Stretch>& earlier,
                     const CommandRow* own, const CommandKinds& kinds) {
  CallSplit split;
  // Walking back from the return, each moment goes to the first command found running in it.
  HostTime cursor = returned;
  if (own != nullptr && own->works() && own->placed()) {
    cursor = std::clamp(own->start(), entered, returned);
    split.parts.own = static_cast<double>(std::clamp(own->end(), cursor, returned) - cursor);
  }
  std::ranges::sort(earlier, std::greater(), &Stretch::end);
  std::map<std::uint32_t, Cause> by_kind;
  for (const Stretch& stretch : earlier) {
    const HostTime from = std::max(stretch.start, entered);
    const auto time = static_cast<double>(std::min(stretch.end, cursor) - from);
    if (time <= 0) continue;
    cursor = from;
    split.parts.waiting += time;
    Cause& cause = by_kind[stretch.kind];
    cause.time += time;
    ++cause.commands;
  }
  for (const auto& [kind, cause] : by_kind) {
    split.causes.push_back({cause_name(kind, kinds), cause.commands, cause.time});
  }
  std::ranges::sort(split.causes, std::greater(), &Cause::time);
  split.parts.driver = static_cast<double>(returned - entered) - split.parts.total();
  return split;
}

}  // namespace clwitness
