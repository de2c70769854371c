#include "tools/report/interval_union.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

namespace clwitness {

constexpr std::size_t kRecentIntervals = 1 << 16;
constexpr std::size_t kHolesKept = 16;

void IntervalUnion::add(Interval interval) {
  if (interval.start > interval.end) return;
  if (!blocks_.empty() && interval.start < blocks_.back().end) {
    cover_settled(interval);
    interval.start = blocks_.back().end;
    if (interval.start >= interval.end) return;
  }
  recent_.push_back(interval);
  if (recent_.size() == kRecentIntervals) settle(kRecentIntervals / 2);
}

std::int64_t IntervalUnion::covered(std::size_t rank) {
  settle(recent_.size());
  std::int64_t total = 0;
  for (const Block& block : blocks_) {
    total += block.end - block.start - std::llround(block.uncovered[rank]);
  }
  return total;
}

const std::vector<IntervalUnion::Hole>& IntervalUnion::holes() {
  settle(recent_.size());
  return holes_;
}

// Turns the `count` earliest intervals into a block.
void IntervalUnion::settle(std::size_t count) {
  if (count == 0) return;
  if (!std::ranges::is_sorted(recent_, {}, &Interval::start)) {
    std::ranges::stable_sort(recent_, {}, &Interval::start);
  }
  Block block{blocks_.empty() ? recent_.front().start : blocks_.back().end};
  for (HostTime& reach : reach_) {
    reach = blocks_.empty() ? block.start : std::max(reach, block.start);
  }
  for (const Interval& interval : std::span(recent_).first(count)) {
    if (wanted_ != nullptr && !interval.label.empty()) note_hole(interval);
    for (std::size_t rank = interval.rank; rank < ranks_; ++rank) {
      const std::int64_t skipped = std::max<HostTime>(interval.start - reach_[rank], 0);
      block.uncovered[rank] += static_cast<double>(skipped);
      reach_[rank] = std::max(reach_[rank], interval.end);
    }
  }
  block.end = count < recent_.size() ? recent_[count].start : std::ranges::max(reach_);
  for (std::size_t rank = 0; rank < ranks_; ++rank) {
    block.uncovered[rank] += static_cast<double>(std::max<HostTime>(block.end - reach_[rank], 0));
  }
  blocks_.push_back(block);
  recent_.erase(recent_.begin(), recent_.begin() + static_cast<std::ptrdiff_t>(count));
}

void IntervalUnion::note_hole(const Interval& next) {
  const Hole hole{last_labelled_.end, next.start, last_labelled_.label, next.label};
  if (hole.after.empty() || next.end >= last_labelled_.end) last_labelled_ = next;
  const std::int64_t shortest = holes_.size() < kHolesKept ? 0 : holes_.back().length();
  if (hole.after.empty() || hole.length() <= shortest || !wanted_(hole)) return;
  holes_.insert(std::ranges::upper_bound(holes_, hole.length(), std::greater(), &Hole::length),
                hole);
  holes_.resize(std::min(holes_.size(), kHolesKept));
}

void IntervalUnion::cover_settled(const Interval& interval) {
  for (auto block = std::ranges::upper_bound(blocks_, interval.start, {}, &Block::end);
       block != blocks_.end() && block->start < interval.end; ++block) {
    const std::int64_t shared =
        std::min(block->end, interval.end) - std::max(block->start, interval.start);
    if (shared <= 0) continue;
    const double left =
        1 - static_cast<double>(shared) / static_cast<double>(block->end - block->start);
    for (std::size_t rank = interval.rank; rank < ranks_; ++rank) block->uncovered[rank] *= left;
  }
  if (Block& first = blocks_.front(); interval.start < first.start) {
    for (std::size_t rank = 0; rank < ranks_; ++rank) {
      const HostTime reach = rank < interval.rank ? interval.start : interval.end;
      first.uncovered[rank] += static_cast<double>(std::max<HostTime>(first.start - reach, 0));
    }
    first.start = interval.start;
  }
  if (interval.label.empty()) return;
  std::erase_if(holes_, [&](const Hole& hole) {
    return hole.start < interval.end && interval.start < hole.end;
  });
}

}  // namespace clwitness
