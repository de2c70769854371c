#pragma once

#include <span>
#include <vector>

#include "tools/import/row.h"
#include "tools/table/table.h"

namespace clwitness {

// Looks for signs that well-formed rows are not as they were logged, or were logged wrongly, and
// throws a TableError before the damage can be blamed on a driver. `lines` numbers the commands'
// rows. The host clock of an `exported` table is known to be sound.
void audit(const Table& table, std::span<const std::uint64_t> lines, bool exported);
// Before such a row's blank cells are refused for another reason.
void check_not_labelled_total(const Row& row);

// Some of an imported table's commands, with their times as the file gave them.
struct AuditedRows {
  Row::Number value(CommandId id, CsvColumn column) const;
  Row row(CommandId id) const;

  const Table& table;
  std::span<const std::uint64_t> lines;
  std::vector<CommandId> ids;
};

// Refuses readings of one clock, in the columns `first` to `last`, that a spreadsheet or a
// floating-point column has rounded. A grid that divides `tick`, the clock's known step, is no
// sign.
void check_rounding(const AuditedRows& rows, CsvColumn first, CsvColumn last, std::uint64_t tick);
// Refuses two counters of a row that are out of order by less than rounding would explain.
void check_rounded_order(const Row& row, std::uint64_t tick);

}  // namespace clwitness
