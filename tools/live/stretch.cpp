#include "tools/live/stretch.h"

#include <algorithm>

#include "tools/live/memory_pool.h"

namespace clwitness::live {
namespace {

constexpr double kMaxWeight = 200'000;

}  // namespace

void Stretch::Load::add(const RecordedStep& recorded, std::int64_t sign) {
  const std::uint64_t bytes = recorded.shape != nullptr ? recorded.shape->bytes : 0;
  const Nanoseconds transfer =
      transfer_time(std::min<std::uint64_t>(bytes, MemoryPool::kMaxObjectBytes));
  time += sign * (recorded.step.expected_time() + transfer);
  weight += sign * (1 + std::ssize(recorded.step.events));
}

void Stretch::add(RecordedStep recorded, bool before_focus) {
  if (full_) return leave_out(recorded.step);
  whole_.add(recorded, 1);
  if (before_focus) {
    ++steps_before_focus_;
  } else {
    from_focus_.add(recorded, 1);
  }
  steps_.push_back(std::move(recorded));
  while (share(whole_) > 1 && steps_before_focus_ > 0 && share(from_focus_) < 0.5) {
    whole_.add(steps_.front(), -1);
    leave_out(steps_.front().step);
    steps_.pop_front();
    --steps_before_focus_;
  }
  full_ = share(whole_) > 1 && steps_before_focus_ < steps_.size();
}

double Stretch::share(const Load& load) const {
  return std::max(static_cast<double>(load.time) / static_cast<double>(time_limit_),
                  static_cast<double>(load.weight) / kMaxWeight);
}

void Stretch::leave_out(const Step& step) {
  if (step.is_command()) departures_.omit(step.type, "the trace is too long to replay whole");
}

}  // namespace clwitness::live
