#include "tools/check/trust_ledger.h"

#include <numeric>

namespace clwitness {
namespace {

void mark(TrustTable::mapped_type& row, const Finding& finding, const Coverage& cover) {
  if (cover.effect == Effect::kOtherClock) return;
  const auto state = finding.level == Level::kProven ? Trust::State::kBad : Trust::State::kSuspect;
  for (const Counter counter : kAllCounters) {
    if (!has(cover.counters, counter)) continue;
    Trust& cell = row[counter];
    cell.checked = std::max(cell.checked, cover.count);
    cell.wrong = std::min(cell.checked, cell.wrong + cover.count);
    if (state <= cell.state) continue;
    cell.state = state;
    cell.rule = finding.rule;
  }
}

}  // namespace

void TrustLedger::Histogram::add(std::int64_t amount) {
  const auto size = static_cast<std::uint64_t>(std::max<std::int64_t>(amount, 8));
  const int shift = static_cast<int>(std::bit_width(size)) - 4;
  ++counts_[8 * shift + (size >> shift) - 8];
}

std::int64_t TrustLedger::Histogram::median() const {
  const std::uint64_t total = std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0});
  std::size_t bucket = 0;
  for (std::uint64_t seen = counts_[0]; 2 * seen < total;) seen += counts_[++bucket];
  return static_cast<std::int64_t>(bucket % 8 + 9) << std::min<std::size_t>(bucket / 8, 57);
}

void TrustLedger::add(CounterMask present, const CommandTimes& believed, const ClockModel& clock) {
  const Label& label = *believed.label;
  if (rows_.size() <= label.type_index) rows_.resize(label.type_index + 1);
  if (!rows_[label.type_index]) rows_[label.type_index] = std::make_unique<Row>(Row{label.type});
  Row& row = *rows_[label.type_index];
  ++row.by_present[present];
  if (believed.usable == 0) return;

  const Stamp pin = believed.pin();
  const Stamp last = believed.last();
  if (pin.counter == kQueued && pin.bounded()) {
    row.bracketed |= bit(kQueued);
    row.call_widths.add(pin.width());
  }
  if (last.counter != kQueued && last.bounded()) {
    row.bracketed |= believed.usable;
    row.unaccounted.add(last.width() - clock.least_time(pin.value, last.value));
  }
}

TrustTable TrustLedger::table(std::int64_t tick, std::span<const Finding> findings) const {
  TrustTable table;
  for (const auto& row : rows_) {
    if (!row) continue;
    for (const Counter counter : kAllCounters) {
      Trust& cell = table[row->type][counter];
      for (CounterMask present = 0; present <= kEveryCounter; ++present) {
        if (has(present, counter)) cell.checked += row->by_present[present];
      }
      if (!has(row->bracketed, counter)) continue;
      cell.state = Trust::State::kGood;
      cell.margin_ns =
          2 * tick + (counter == kQueued ? row->call_widths : row->unaccounted).median();
    }
  }
  for (const Finding& finding : findings) {
    for (const Coverage& cover : finding.covers) mark(table[cover.type], finding, cover);
  }
  return table;
}

}  // namespace clwitness
