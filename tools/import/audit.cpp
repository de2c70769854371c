#include "tools/import/audit.h"

#include "tools/import/cells.h"

namespace clwitness {
namespace {

constexpr const char* kTotalRow = "it sums up other rows, and is not a command; remove it";

bool is_total_label(std::string_view label) {
  const std::string word = folded(label);
  return word == "total" || word == "totals" || word == "subtotal" || word == "grandtotal" ||
         word == "sum" || word == "average" || word == "mean";
}

}  // namespace

void TableAudit::add(const Row& row) {
  if (!exported_) check_not_total(row);

  DeviceAudit& device = devices_.try_emplace(row.device, row.resolution.value_or(0)).first->second;
  for (const Counter counter : kAllCounters) {
    const Row::Number& value = row.counters[counter];
    if (value) device.rounding.add(row.line, column_of(counter), *value);
  }
  device.rounding.check_order(row);
  if (row.host_enter) host_rounding_.add(row.line, CsvColumn::kHostEnter, *row.host_enter);
  if (row.host_return) host_rounding_.add(row.line, CsvColumn::kHostReturn, *row.host_return);
  if (row.host_done) host_rounding_.add(row.line, CsvColumn::kHostDone, *row.host_done);
  if (!exported_) device.host_clock.add(row);

  // An export lists a very slow command late, after those that overtook it.
  if (misplaced_ || (exported_ && row.in_order == false)) return;
  Row& before = last_of_queue_[{row.device, row.queue}];
  try {
    check_row_order(before, row);
  } catch (const TableError& error) {
    // Rounding and a wrong host unit also make rows look alike, and are the better explanation.
    misplaced_ = error;
  }
  before = row;
}

void TableAudit::check_not_total(const Row& row) {
  if (row.type == 0 && (is_total_label(row.device) || is_total_label(row.queue))) {
    throw TableError(row.line, kTotalRow);
  }
  const std::uint64_t start = row.counters[kStart].value_or(0);
  const std::uint64_t end = row.counters[kEnd].value_or(0);
  sums_line_ = rows_ > 1 && start == start_sum_ && end == end_sum_ && end != 0 ? row.line : 0;
  rows_ += end != 0 ? 1 : 0;
  start_sum_ += start;
  end_sum_ += end;
}

void TableAudit::finish() const {
  if (sums_line_ != 0) throw TableError(sums_line_, kTotalRow);
  host_rounding_.finish();
  for (const auto& [label, device] : devices_) {
    device.rounding.finish();
    device.host_clock.finish();
  }
  if (misplaced_) throw TableError(*misplaced_);
}

}  // namespace clwitness
