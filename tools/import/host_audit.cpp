#include "tools/import/host_audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace clwitness {
namespace {

// No wrong host unit is closer to nanoseconds than this.
constexpr double kWrongUnitRatio = 5;
// Counted in a coarser unit than nanoseconds, a call that does not block is shorter than this.
constexpr std::uint64_t kPlausibleCall = 1000;
constexpr std::uint64_t kCoarseHostStep = 1000;

void require_not_before(const Row& row, CsvColumn column, const Row::Number& time) {
  if (!row.host_enter || !time || *time >= *row.host_enter) return;
  throw TableError(row.line, fmt::format("`{}` {} is before `host_enter` {}; read all host times "
                                         "from one monotonic clock, and leave an unknown one empty",
                                         column_name(column), *time, *row.host_enter));
}

}  // namespace

void check_host_order(const Row& row) {
  require_not_before(row, CsvColumn::kHostReturn, row.host_return);
  require_not_before(row, CsvColumn::kHostDone, row.host_done);
}

void check_row_order(const Row& before, const Row& row) {
  if (row.host_enter && row.host_enter == before.host_enter &&
      row.host_return == before.host_return && row.host_done == before.host_done &&
      row.counters == before.counters && row.type == before.type && row.name == before.name) {
    throw TableError(row.line, fmt::format("it repeats row {}; remove duplicates", before.line));
  }
  // The calls of two threads may overlap, so only a call wholly before the last one is misplaced.
  const Row::Number& earliest = before.host_enter ? before.host_enter : before.host_return;
  const Row::Number& latest = row.host_return ? row.host_return : row.host_enter;
  if (earliest && latest) {
    if (*latest >= *earliest) return;
    throw TableError(row.line, fmt::format("its host time {} is before that of row {} on the same "
                                           "queue, {}: the rows were sorted or repeated, or the "
                                           "host clock was set back; keep them in enqueue order",
                                           *latest, before.line, *earliest));
  }
  if (looks_timed(before) && looks_timed(row) && row.counters[kEnd] < before.counters[kQueued]) {
    throw TableError(row.line, fmt::format("it ended before row {} was queued, and without host "
                                           "times that may only mean that the rows were sorted; "
                                           "keep them in enqueue order",
                                           before.line));
  }
}

void HostClockAudit::add(const Row& row) {
  add_step(row);
  add_pace(row);
  if (!row.host_enter || !row.host_return) return;
  const std::uint64_t call = *row.host_return - *row.host_enter;
  ++calls_;
  if (call == 0 && instant_calls_++ == 0) instant_line_ = row.line;
  shortest_call_ = std::min(shortest_call_, call);
  if (!row.host_done || call < (*row.host_done - *row.host_enter) / 2) {
    some_call_returned_early_ = true;
  }
}

void HostClockAudit::add_step(const Row& row) {
  for (const Row::Number& time : {row.host_enter, row.host_return, row.host_done}) {
    if (!time) continue;
    const std::uint64_t last = last_time_.value_or(*time);
    host_step_ = std::gcd(host_step_, std::max(last, *time) - std::min(last, *time));
    last_time_ = time;
  }
}

void HostClockAudit::add_pace(const Row& row) {
  if (!looks_timed(row)) return;
  if (!anchor_ && row.host_enter) anchor_ = row;
  if (!anchor_) return;
  // Either pair bounds the device's span from above, if both clocks count nanoseconds.
  const bool by_end = row.host_done.has_value();
  const Row::Number& from = anchor_->counters[by_end ? kStart : kQueued];
  const Row::Number& to = row.counters[by_end ? kEnd : kQueued];
  const Row::Number& host = by_end            ? row.host_done
                            : row.host_return ? row.host_return
                                              : row.host_enter;
  if (!from || !to || !host || *to <= *from || host < anchor_->host_enter) return;
  const double ratio = static_cast<double>(*to - *from) /
                       static_cast<double>(*host - anchor_->host_enter.value_or(0) + 1);
  ++paced_rows_;
  if (ratio < kWrongUnitRatio) return;
  ++fast_rows_;
  fast_line_ = row.line;
  fast_ratio_ = ratio;
}

void HostClockAudit::finish() const {
  const bool calls_fit_nanoseconds = shortest_call_ >= kPlausibleCall && some_call_returned_early_;
  if (fast_rows_ * 10 > paced_rows_ * 9 && !calls_fit_nanoseconds) {
    throw TableError(fast_line_,
                     fmt::format("the counters have advanced {:.0f} times as far as the host "
                                 "times, which may not be in nanoseconds; convert them, or pass "
                                 "--as-is if they are",
                                 fast_ratio_));
  }
  // The rules allow for a coarse clock, but not for one reading that stands for two.
  if (instant_calls_ * 2 > calls_ && host_step_ < kCoarseHostStep) {
    throw TableError(instant_line_,
                     "`host_return` equals `host_enter`, as in most rows, but no call takes no "
                     "time; read a fine clock before and after it, or leave `host_return` empty");
  }
}

}  // namespace clwitness
