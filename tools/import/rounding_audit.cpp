#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "tools/import/audit.h"

namespace clwitness {
namespace {

// The values that survive one kind of rounding.
struct Grid {
  std::uint64_t limit;  // numbers below this keep every digit
  std::uint64_t from;   // the smallest number that it is looked for in
  std::uint64_t radix;
  std::string_view cause;
};

constexpr Grid kGrids[] = {
    // A spreadsheet shows numbers of twelve digits or more as 1.23457E+11, and saves what it shows.
    {1'000'000, 100'000'000'000, 10, "6 digits, as a spreadsheet displays long numbers"},
    {1'000'000'000'000'000, 0, 10, "15 digits, as a spreadsheet stores numbers"},
    {std::uint64_t{1} << 53, std::uint64_t{1} << 56, 2, "53 bits, as in a floating-point column"},
    {10'000'000'000'000'000, 0, 10, "16 digits, as from a floating-point column"},
    {100'000'000'000'000'000, 0, 10, "17 digits, as from a floating-point column"},
};
constexpr const Grid& kDisplayGrid = kGrids[0];

// A clock has few columns but a table may have many, so a column must give more evidence.
constexpr double kOddsForClock = 1e3;
constexpr double kOddsForColumn = 1e9;

// Values that share a step this many times the grid's come from a coarse clock.
constexpr std::uint64_t kCoarseClockSteps = 4;

TableError rounded_error(std::uint64_t line, CsvColumn column, std::uint64_t value,
                         std::string_view sign, const Grid& grid) {
  return {line, fmt::format("`{}` {} has lost digits: {} rounded to {}; write the table again with "
                            "64-bit integers, pass --as-is if the clock really is that coarse",
                            column_name(column), value, sign, grid.cause)};
}

// The grid's step at `value`; 1 where it says nothing.
std::uint64_t telling_step(const Grid& grid, std::uint64_t value, std::uint64_t tick) {
  if (value < grid.from) return 1;
  std::uint64_t step = 1;
  for (; value >= grid.limit; value /= grid.radix) step *= grid.radix;
  return tick != 0 && tick % step == 0 ? 1 : step;
}

// A single round value means nothing. The sign is that all sit on the very grid that rounding
// leaves.
void check_grid(const AuditedRows& rows, int first, int last, const Grid& grid,
                std::uint64_t tick) {
  std::optional<TableError> error;
  bool off_tick = false;
  double odds = 1;          // against their doing so by chance
  std::uint64_t steps = 0;  // their greatest common divisor, in steps of the grid
  std::uint64_t before = 0;
  for (const CommandId id : rows.ids) {
    for (int column = first; column <= last; ++column) {
      const std::uint64_t value = rows.value(id, CsvColumn(column)).value_or(0);
      const std::uint64_t step = telling_step(grid, value, tick);
      if (step == 1 || value == std::exchange(before, value)) continue;
      if (value % step != 0) return;
      if (!error) {
        error = rounded_error(rows.lines[id], CsvColumn(column), value,
                              "all such values in its column are", grid);
      }
      // A rounded multiple of the tick has lost nothing: Oclgrind counts microseconds in a double.
      off_tick |= tick <= 2 * step || std::min(value % tick, tick - value % tick) > step / 2;
      odds *= static_cast<double>(step);
      steps = std::gcd(steps, value / step);
    }
  }
  if (!error || !off_tick || odds < (first == last ? kOddsForColumn : kOddsForClock)) return;
  // Six digits leave so few distinct values that their common step says nothing.
  if (&grid == &kDisplayGrid || steps < kCoarseClockSteps) throw TableError(*error);
}

}  // namespace

void check_rounding(const AuditedRows& rows, CsvColumn first, CsvColumn last, std::uint64_t tick) {
  for (const Grid& grid : kGrids) check_grid(rows, int(first), int(last), grid, tick);
  for (int column = int(first); column <= int(last); ++column) {
    for (const Grid& grid : kGrids) check_grid(rows, column, column, grid, tick);
  }
}

void check_rounded_order(const Row& row, std::uint64_t tick) {
  for (const Counter later : kAllCounters) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const Row::Number& high = row.counters[earlier];
      const Row::Number& low = row.counters[later];
      if (!high || !low || *high <= *low || *high - *low <= tick) continue;
      for (const Grid& grid : kGrids) {
        const std::uint64_t step = telling_step(grid, *high, tick);
        const bool high_is_round = *high % step == 0;
        if (*high - *low >= step || high_is_round == (*low % step == 0)) continue;
        // Chance alone puts too many values on a finer grid.
        if (step < 100 || (&grid == &kDisplayGrid && (*high - *low) % 1000 == 0)) continue;
        throw rounded_error(row.line, column_of(high_is_round ? Counter(earlier) : later),
                            high_is_round ? *high : *low,
                            "it is out of order only as far as if it were", grid);
      }
    }
  }
}

}  // namespace clwitness
