#include "tools/trace/event_names.h"

#include <algorithm>

namespace clwitness {
namespace {

constexpr std::size_t kRememberedUserEvents = 1U << 16;

constexpr std::size_t writer_of(EventKey key) { return key & 0xffff; }

}  // namespace

void CommandKeys::add(EventKey key, CommandId id) {
  if (writers_.size() <= writer_of(key)) writers_.resize(writer_of(key) + 1);
  auto& entries = writers_[writer_of(key)];
  if (!entries) entries.emplace();
  entries->push_back({key, id});
}

void CommandKeys::forget(EventKey key) {
  auto& entries = *writers_[writer_of(key)];
  while (!entries.empty() && entries.front().key <= key) entries.pop_front();
}

std::optional<CommandId> CommandKeys::find(EventKey key) const {
  if (writer_of(key) >= writers_.size() || !writers_[writer_of(key)]) return std::nullopt;
  const auto& entries = *writers_[writer_of(key)];
  if (entries.empty() || key > entries.back().key) return std::nullopt;
  // Keys are consecutive unless user events or damage came between.
  const std::uint64_t back = (entries.back().key - key) >> 16;
  if (back < entries.size()) {
    const Entry& guess = entries[entries.size() - 1 - back];
    if (guess.key == key) return guess.id;
  }
  const auto found = std::ranges::lower_bound(entries, key, {}, &Entry::key);
  return found != entries.end() && found->key == key ? std::optional(found->id) : std::nullopt;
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

void UserEvents::set(std::uint64_t id, HostTime entered) {
  HostTime& set_at = entries_.at(id - first_id_).set_at;
  set_at = is_known(set_at) ? std::min(set_at, entered) : entered;
}

HostTime UserEvents::set_at(std::uint64_t id) const {
  return id >= first_id_ ? entries_.at(id - first_id_).set_at : kNoTime;
}

}  // namespace clwitness
