#include "tools/live/replay/excerpt.h"

#include <algorithm>

#include "tools/live/replay/memory_pool.h"

namespace clwitness::live {
namespace {

constexpr double kMaxWeight = 200'000;

}  // namespace

void Excerpt::Load::add(const RecordedAction& recorded, std::int64_t sign) {
  const std::uint64_t bytes = recorded.shape != nullptr ? recorded.shape->bytes : 0;
  const Nanoseconds transfer =
      transfer_time(std::min<std::uint64_t>(bytes, MemoryPool::kMaxObjectBytes));
  time += sign * (recorded.action.expected_time() + transfer);
  weight += sign * (1 + std::ssize(recorded.action.events));
}

void Excerpt::add(RecordedAction recorded, bool before_focus) {
  if (full_) return leave_out(recorded.action);
  whole_.add(recorded, 1);
  if (before_focus) {
    ++actions_before_focus_;
  } else {
    from_focus_.add(recorded, 1);
  }
  actions_.push_back(std::move(recorded));
  while (share(whole_) > 1 && actions_before_focus_ > 0 && share(from_focus_) < 0.5) {
    whole_.add(actions_.front(), -1);
    leave_out(actions_.front().action);
    actions_.pop_front();
    --actions_before_focus_;
  }
  full_ = share(whole_) > 1 && actions_before_focus_ < actions_.size();
}

double Excerpt::share(const Load& load) const {
  return std::max(static_cast<double>(load.time) / static_cast<double>(time_limit_),
                  static_cast<double>(load.weight) / kMaxWeight);
}

void Excerpt::leave_out(const Action& action) {
  constexpr const char* kReason = "the trace is too long to replay whole";
  if (action.is_command()) ++deviations_.omitted[kReason][action.type];
}

}  // namespace clwitness::live
