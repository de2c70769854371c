#include "layer/opencl/state/pending_events.h"

#include <memory>

namespace clwitness::layer {

void PendingEvents::take_arrivals() {
  const Locked locked(arrivals_lock_);
  if (taken_.empty()) {
    taken_.swap(arrivals_);
  } else {
    taken_.insert(taken_.end(), arrivals_.begin(), arrivals_.end());
    arrivals_.clear();
  }
}

std::span<Pending> PendingEvents::between(std::uint64_t first, std::uint64_t end) {
  const auto before = [](const Pending& pending, std::uint64_t ordinal) {
    return pending.ordinal() < ordinal;
  };
  auto from = taken_.begin() + first_;
  auto to = taken_.end();
  if (from != to && before(*from, first)) from = std::lower_bound(from, to, first, before);
  if (from != to && !before(to[-1], end)) to = std::lower_bound(from, to, end, before);
  return {from, to};
}

void PendingEvents::tidy() {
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

void PendingEvents::release_memory() {
  tidy();
  taken_.shrink_to_fit();
  const Locked locked(arrivals_lock_);
  arrivals_.shrink_to_fit();
}

void PendingEvents::forget_all() {
  const Locked harvesting(harvest_lock, kHarvestPatience);
  if (!harvesting) return;
  const Locked locked(arrivals_lock_);
  arrivals_.clear();
  taken_.clear();
  first_ = gaps_ = 0;
  removed_ = end();
}

void PendingEvents::disown() { std::construct_at(this); }

}  // namespace clwitness::layer
