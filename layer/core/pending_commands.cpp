#include "layer/core/pending_commands.h"

#include <memory>

namespace clwitness::layer {

bool PendingCommands::empty_for_certain() {
  const Locked locked(arrivals_lock_);
  return size() == 0;
}

void PendingCommands::add_dependency(EventPlace upstream) {
  // Forgetting one only makes its command be collected later.
  constexpr std::size_t kMostDependencies = 4096;
  const Locked locked(arrivals_lock_);
  if (dependencies_.size() == kMostDependencies) dependencies_.erase(dependencies_.begin());
  dependencies_.emplace_hint(dependencies_.end(), end(), upstream);
  has_dependencies_.store(true, std::memory_order_relaxed);
}

void PendingCommands::move_dependencies(std::uint64_t first, std::uint64_t end,
                                        std::vector<EventPlace>& places) {
  const Locked locked(arrivals_lock_);
  auto next = dependencies_.lower_bound(first);
  while (next != dependencies_.end() && next->first < end) {
    places.push_back(next->second);
    next = dependencies_.erase(next);
  }
  has_dependencies_.store(!dependencies_.empty(), std::memory_order_relaxed);
}

void PendingCommands::take_arrivals() {
  const Locked locked(arrivals_lock_);
  if (taken_.empty()) {
    taken_.swap(arrivals_);
  } else {
    taken_.insert(taken_.end(), arrivals_.begin(), arrivals_.end());
    arrivals_.clear();
  }
}

std::span<Pending> PendingCommands::between(std::uint64_t first, std::uint64_t end) {
  const auto before = [](const Pending& pending, std::uint64_t ordinal) {
    return pending.ordinal() < ordinal;
  };
  auto from = taken_.begin() + first_;
  auto to = taken_.end();
  if (from != to && before(*from, first)) from = std::lower_bound(from, to, first, before);
  if (from != to && !before(to[-1], end)) to = std::lower_bound(from, to, end, before);
  return {from, to};
}

void PendingCommands::tidy() {
  if (gaps_ == taken_.size()) {
    taken_.clear();
  } else if (gaps_ > taken_.size() / 4) {
    std::erase_if(taken_, [](const Pending& pending) { return pending.event == nullptr; });
  } else {
    while (taken_[first_].event == nullptr) ++first_;
    return;
  }
  first_ = gaps_ = 0;
}

void PendingCommands::release_memory() {
  tidy();
  taken_.shrink_to_fit();
  const Locked locked(arrivals_lock_);
  arrivals_.shrink_to_fit();
}

void PendingCommands::forget_all() {
  const Locked collecting(collector_lock, kCollectorPatience);
  if (!collecting) return;
  const Locked locked(arrivals_lock_);
  arrivals_.clear();
  taken_.clear();
  first_ = gaps_ = 0;
  removed_ = end();
}

void PendingCommands::disown() { std::construct_at(this); }

}  // namespace clwitness::layer
