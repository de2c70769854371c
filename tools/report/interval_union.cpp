#include "tools/report/interval_union.h"

#include <algorithm>
#include <cmath>

namespace clwitness {

constexpr std::size_t kRecentIntervals = 1 << 16;

void IntervalUnion::add(HostTime start, HostTime end) {
  if (!retired_.empty() && start < retired_.back().span.end) {
    cover_retired({start, end});
    start = retired_.back().span.end;
  }
  if (start >= end) return;
  recent_.push_back({start, end});
  if (recent_.size() < kRecentIntervals) return;
  coalesce();
  if (recent_.size() > kRecentIntervals / 2) retire_older_half();
}

std::int64_t IntervalUnion::covered() {
  coalesce();
  std::int64_t total = 0;
  for (const Interval& interval : recent_) total += interval.end - interval.start;
  for (const Block& block : retired_) {
    total += block.span.end - block.span.start - std::llround(block.gaps);
  }
  return total;
}

void IntervalUnion::coalesce() {
  if (!std::ranges::is_sorted(recent_, {}, &Interval::start)) {
    std::ranges::sort(recent_, {}, &Interval::start);
  }
  std::size_t kept = 0;
  for (const Interval& interval : recent_) {
    if (kept > 0 && interval.start <= recent_[kept - 1].end) {
      recent_[kept - 1].end = std::max(recent_[kept - 1].end, interval.end);
    } else {
      recent_[kept++] = interval;
    }
  }
  recent_.resize(kept);
}

void IntervalUnion::retire_older_half() {
  const auto middle = recent_.begin() + static_cast<std::ptrdiff_t>(recent_.size() / 2);
  const HostTime start = retired_.empty() ? recent_.front().start : retired_.back().span.end;
  const HostTime end = std::prev(middle)->end;
  std::int64_t gaps = end - start;
  for (auto old = recent_.begin(); old != middle; ++old) gaps -= old->end - old->start;
  retired_.push_back({{start, end}, static_cast<double>(gaps)});
  recent_.erase(recent_.begin(), middle);
}

void IntervalUnion::cover_retired(Interval interval) {
  for (auto block = retired_.rbegin(); block != retired_.rend(); ++block) {
    const auto [start, end] = block->span;
    if (end <= interval.start) break;
    const std::int64_t shared = std::min(end, interval.end) - std::max(start, interval.start);
    if (shared > 0) {
      block->gaps *= 1 - static_cast<double>(shared) / static_cast<double>(end - start);
    }
  }
  Block& first = retired_.front();
  if (interval.start >= first.span.start) return;
  first.gaps += static_cast<double>(std::max<HostTime>(first.span.start - interval.end, 0));
  first.span.start = interval.start;
}

}  // namespace clwitness
