#include "tools/check/trust_ledger.h"

namespace clwitness {

void TrustLedger::add(CounterMask present, const CommandTimes& believed, const ClockModel& clock) {
  const CommandKind& label = *believed.label;
  if (rows_.size() <= label.type_index) rows_.resize(label.type_index + 1);
  if (!rows_[label.type_index]) rows_[label.type_index] = std::make_unique<Row>(Row{label.type});
  Row& row = *rows_[label.type_index];
  ++row.by_present[present];
  if (believed.usable == 0) return;

  const Stamp pin = believed.pin();
  if (!pin.bounded()) return;
  // A counter lies `since` after the pin, and its true moment anywhere in its own window.
  for (const Counter counter : kAllCounters) {
    const HostTime latest = counter == pin.counter ? pin.latest : believed.done;
    if (!has(believed.usable, counter) || !is_known(latest)) continue;
    const std::int64_t since = clock.span(pin.value, believed.values[counter]);
    const std::int64_t window = latest - pin.earliest;
    row.bracketed |= bit(counter);
    row.largest_error[counter] = std::max(
        {row.largest_error[counter], std::min(since + pin.width(), window), window - since});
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
