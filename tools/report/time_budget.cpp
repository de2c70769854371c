#include "tools/report/time_budget.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace clwitness {
namespace {

static_assert(kRunParts <= IntervalUnion::kMaxRanks);

constexpr std::size_t kGapsKept = 5;
constexpr std::size_t kColdStartsKept = 64;
constexpr std::size_t kStaysAhead = 1 << 20;
constexpr std::string_view kRegionStart = "the region's start";
constexpr std::string_view kRegionEnd = "the region's end";

bool lies_in_selection(const IntervalUnion::Hole& hole) {
  return hole.after != kRegionEnd && hole.before != kRegionStart;
}

}  // namespace

double TimeBudget::total() const { return std::accumulate(parts.begin(), parts.end(), 0.0); }

void TimeBudget::merge(const TimeBudget& other) {
  std::ranges::transform(parts, other.parts, parts.begin(), std::plus());
  gaps.insert(gaps.end(), other.gaps.begin(), other.gaps.end());
  std::ranges::stable_sort(gaps, std::greater(), &IdleGap::length);
  gaps.resize(std::min(gaps.size(), kGapsKept));
}

TimeBudgetBuilder::TimeBudgetBuilder(const TraceInfo& info, const Selection& selection,
                                     const CommandKinds& kinds)
    : info_(info), selection_(selection), kinds_(kinds), intervals_(kRunParts, lies_in_selection) {}

void TimeBudgetBuilder::add_execution(const CommandRow& row, HostTime cold_since) {
  if (!row.works()) return;
  const std::string& label = kinds_.phrase(row.kind);
  const bool table = info_.process.source == Process::Source::kTable;
  if (!row.placed()) {
    // A table shows no waits, so the host's window is all that is known of the command.
    if (table && row.has_window()) {
      add(RunPart::kOtherWaits, row.command.entered, row.done(), label);
    }
    return;
  }
  add(row.is_kernel() ? RunPart::kKernels : RunPart::kTransfers, row.start(), row.end(), label);
  if (!is_known(cold_since)) return;
  if (cold_starts_.size() == kColdStartsKept) cold_starts_.pop_front();
  cold_starts_.push_back({cold_since, row.start()});
}

void TimeBudgetBuilder::add_enqueue(const CommandRow& row, HostTime returned, RunPart part) {
  add_labelled_call(kinds_.phrase(row.kind), row.command.entered, returned, part);
}

void TimeBudgetBuilder::add_call(std::string_view function, HostTime entered, HostTime returned,
                                 RunPart part) {
  auto label = functions_.find(function);
  if (label == functions_.end()) label = functions_.emplace(function).first;
  add_labelled_call(*label, entered, returned, part);
}

void TimeBudgetBuilder::add_labelled_call(std::string_view label, HostTime entered,
                                          HostTime returned, RunPart part) {
  while (!stays_.empty() && (stays_.front().start <= returned || stays_.size() > kStaysAhead)) {
    add_oldest_stay();
  }
  add(part, entered, returned, label);
  std::erase_if(cold_starts_, [&](const auto& cold) { return cold.end <= entered; });
  for (const IntervalUnion::Interval& cold : cold_starts_) {
    add(RunPart::kFirstLaunches, std::max(cold.start, entered), std::min(cold.end, returned));
  }
}

void TimeBudgetBuilder::add_pause(HostTime from, HostTime to) {
  // A pause is the same for all threads, so it says nothing of the time in a region.
  if (selection_.region.empty()) add(RunPart::kUnrecorded, from, to, "a pause in recording");
}

void TimeBudgetBuilder::add_stay(HostTime entered, HostTime left) {
  stays_.push_back({entered, left});
}

void TimeBudgetBuilder::add_oldest_stay() {
  const auto [entered, left, rank, label] = stays_.front();
  stays_.pop_front();
  add(RunPart::kOutside, entered, entered, kRegionStart);
  add(RunPart::kOutside, entered, left);
  add(RunPart::kOutside, left, left, kRegionEnd);
}

void TimeBudgetBuilder::add(RunPart part, HostTime start, HostTime end, std::string_view label) {
  if (start > end) return;
  first_ = std::min(first_, start);
  last_ = std::max(last_, end);
  intervals_.add({std::max(start, selection_.from), std::min(end, selection_.to),
                  static_cast<std::uint8_t>(part), label});
}

TimeBudget TimeBudgetBuilder::result(const std::string& process) {
  while (!stays_.empty()) add_oldest_stay();
  if (selection_.region.empty()) add(RunPart::kOutside, first_, last_);
  TimeBudget budget;
  std::int64_t earlier = 0;
  for (std::size_t part = 0; part < kRunParts; ++part) {
    const std::int64_t covered = std::max(intervals_.covered(part), earlier);
    budget.parts[part] = static_cast<double>(covered - earlier);
    earlier = covered;
  }
  for (const IntervalUnion::Hole& hole : intervals_.holes()) {
    budget.gaps.push_back(
        {process, hole.start, hole.length(), std::string(hole.after), std::string(hole.before)});
  }
  return budget;
}

}  // namespace clwitness
