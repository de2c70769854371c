#include "tools/check/trust_ledger.h"

namespace clwitness {

void TrustLedger::add(CounterMask present, const CommandTimes& believed, const ClockModel& clock) {
  const CommandKind& kind = *believed.kind;
  if (rows_.size() <= kind.type_index) rows_.resize(kind.type_index + 1);
  if (!rows_[kind.type_index]) rows_[kind.type_index] = std::make_unique<Row>(Row{kind.type});
  Row& row = *rows_[kind.type_index];
  ++row.by_present[present];
  if (believed.usable == 0) return;

  const Stamp first = believed.first();
  if (!first.bounded()) return;
  // A counter lies `since` after the first one, and its true moment anywhere in its own window.
  for (const Counter counter : kAllCounters) {
    const HostTime latest = counter == first.counter ? first.latest : believed.done;
    if (!has(believed.usable, counter) || !is_known(latest)) continue;
    const std::int64_t since = clock.span(first.value, believed.values[counter]);
    const std::int64_t window = latest - first.earliest;
    row.bracketed |= bit(counter);
    row.largest_error[counter] = std::max(
        {row.largest_error[counter], std::min(since + first.width(), window), window - since});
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
      cell.margin_ns = 2 * tick + row->largest_error[counter];
    }
  }
  for (const Finding& finding : findings) mark_in_trust(finding, table);
  return table;
}

}  // namespace clwitness
