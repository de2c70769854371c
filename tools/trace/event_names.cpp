#include "tools/trace/event_names.h"

#include <algorithm>

namespace clwitness {
namespace {

constexpr EventKey kKeyStep = event_key(0, 1);

constexpr std::size_t writer_of(EventKey key) { return key & 0xffff; }

}  // namespace

void EventNames::add(EventKey key, EventRef event) {
  if (writers_.size() <= writer_of(key)) writers_.resize(writer_of(key) + 1);
  std::vector<Run>& runs = writers_[writer_of(key)];
  if (runs.empty() || runs.back().last + kKeyStep != key ||
      runs.back().last_event.id + 1 != event.id ||
      runs.back().last_event.user_event != event.user_event) {
    runs.push_back({key});
  }
  runs.back().last = key;
  runs.back().last_event = event;
}

std::optional<EventRef> EventNames::find(EventKey key) const {
  if (writer_of(key) >= writers_.size()) return std::nullopt;
  const std::vector<Run>& runs = writers_[writer_of(key)];
  if (runs.empty() || key > runs.back().last) return std::nullopt;
  const Run& run =
      key >= runs.back().first ? runs.back() : *std::ranges::lower_bound(runs, key, {}, &Run::last);
  if (key < run.first) return std::nullopt;
  return EventRef{run.last_event.id - (run.last - key) / kKeyStep, run.last_event.user_event};
}

}  // namespace clwitness
