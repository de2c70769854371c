#include "tools/trace/event_names.h"

#include <algorithm>

namespace clwitness {
namespace {

constexpr std::size_t kRememberedUserEvents = 1U << 16;

constexpr EventKey kKeyStep = event_key(0, 1);

constexpr std::size_t writer_of(EventKey key) { return key & 0xffff; }

}  // namespace

void CommandKeys::add(EventKey key, CommandId id) {
  if (writers_.size() <= writer_of(key)) writers_.resize(writer_of(key) + 1);
  auto& runs = writers_[writer_of(key)];
  if (!runs) runs.emplace();
  if (!runs->empty() && runs->back().last + kKeyStep == key && runs->back().last_id + 1 == id) {
    runs->back().last = key;
    runs->back().last_id = id;
  } else {
    runs->push_back({key, key, id});
  }
}

void CommandKeys::forget(EventKey key) {
  auto& runs = *writers_[writer_of(key)];
  while (!runs.empty() && runs.front().last <= key) runs.pop_front();
  if (!runs.empty() && runs.front().first <= key) runs.front().first = key + kKeyStep;
}

std::optional<CommandId> CommandKeys::find(EventKey key) const {
  if (writer_of(key) >= writers_.size() || !writers_[writer_of(key)]) return std::nullopt;
  const auto& runs = *writers_[writer_of(key)];
  if (runs.empty() || key > runs.back().last) return std::nullopt;
  const Run& run =
      key >= runs.back().first ? runs.back() : *std::ranges::lower_bound(runs, key, {}, &Run::last);
  if (key < run.first) return std::nullopt;
  return run.last_id - (run.last - key) / kKeyStep;
}

std::uint64_t UserEvents::create(EventKey key) {
  if (entries_.size() == kRememberedUserEvents) {
    ids_.erase(entries_.front().key);
    entries_.pop_front();
    ++first_id_;
  }
  entries_.push_back({key});
  return ids_[key] = first_id_ + entries_.size() - 1;
}

std::optional<std::uint64_t> UserEvents::find(EventKey key) const {
  const auto found = ids_.find(key);
  return found != ids_.end() ? std::optional(found->second) : std::nullopt;
}

void UserEvents::set(std::uint64_t id, HostTime entered, bool failed) {
  entries_.at(id - first_id_).failed |= failed;
  HostTime& set_at = entries_.at(id - first_id_).set_at;
  set_at = is_known(set_at) ? std::min(set_at, entered) : entered;
}

HostTime UserEvents::set_at(std::uint64_t id) const {
  return id >= first_id_ ? entries_.at(id - first_id_).set_at : kNoTime;
}

}  // namespace clwitness
