#include "tools/import/rounding_audit.h"

#include <fmt/core.h>

#include <numeric>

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
constexpr std::size_t kDisplayGrid = 0;

// A clock has few columns but a table may have many, so a column must give more evidence.
constexpr double kOddsForClock = 1e3;
constexpr double kOddsForColumn = 1e9;

// Values that share a step this many times the grid's come from a coarse clock.
constexpr std::uint64_t kCoarseClockSteps = 4;

TableError rounded_error(std::uint64_t line, CsvColumn column, std::uint64_t value,
                         std::string_view sign, const Grid& grid) {
  return {line, fmt::format("`{}` {} has lost digits: {} rounded to {}; write the table again with "
                            "64-bit integers, or pass --as-is if the clock really is that coarse",
                            column_name(column), value, sign, grid.cause)};
}

}  // namespace

std::uint64_t RoundingAudit::telling_step(std::size_t grid, std::uint64_t value) const {
  static_assert(std::size(kGrids) == kGridCount);
  if (value < kGrids[grid].from) return 1;
  std::uint64_t step = 1;
  for (; value >= kGrids[grid].limit; value /= kGrids[grid].radix) step *= kGrids[grid].radix;
  return tick_ != 0 && tick_ % step == 0 ? 1 : step;
}

bool RoundingAudit::keeps_tick(std::uint64_t value, std::uint64_t step) const {
  return tick_ > 2 * step && std::min(value % tick_, tick_ - value % tick_) <= step / 2;
}

void RoundingAudit::add(std::uint64_t line, CsvColumn column, std::uint64_t value) {
  for (std::size_t grid = 0; grid < kGridCount; ++grid) {
    for (Fit* fit : {&of_clock_[grid], &of_column_[static_cast<std::size_t>(column)][grid]}) {
      if (fit->refuted || value == fit->last) continue;
      const std::uint64_t step = telling_step(grid, value);
      if (step == 1) continue;
      if (fit->line == 0) *fit = {.line = line, .column = column, .value = value};
      fit->refuted = value % step != 0;
      fit->off_tick |= !keeps_tick(value, step);
      fit->odds *= static_cast<double>(step);
      fit->steps = std::gcd(fit->steps, value / step);
      fit->last = value;
    }
  }
}

void RoundingAudit::check_order(const Row& row) const {
  for (const Counter later : kAllCounters) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const Row::Number& high = row.counters[earlier];
      const Row::Number& low = row.counters[later];
      if (!high || !low || *high <= *low || *high - *low <= tick_) continue;
      for (std::size_t grid = 0; grid < kGridCount; ++grid) {
        const std::uint64_t step = telling_step(grid, *high);
        const bool high_is_round = *high % step == 0;
        if (*high - *low >= step || high_is_round == (*low % step == 0)) continue;
        // Chance alone puts too many values on a finer grid.
        if (step < 100 || (grid == kDisplayGrid && (*high - *low) % 1000 == 0)) continue;
        throw rounded_error(row.line, column_of(high_is_round ? Counter(earlier) : later),
                            high_is_round ? *high : *low,
                            "it is out of order only as far as if it were", kGrids[grid]);
      }
    }
  }
}

void RoundingAudit::finish() const {
  judge(of_clock_, kOddsForClock);
  for (const Fits& fits : of_column_) judge(fits, kOddsForColumn);
}

void RoundingAudit::judge(const Fits& fits, double odds_needed) {
  for (std::size_t grid = 0; grid < kGridCount; ++grid) {
    const Fit& fit = fits[grid];
    if (fit.refuted || !fit.off_tick || fit.odds < odds_needed) continue;
    // Six digits leave so few distinct values that their common step says nothing.
    if (grid != kDisplayGrid && fit.steps >= kCoarseClockSteps) continue;
    throw rounded_error(fit.line, fit.column, fit.value, "all such values in its column are",
                        kGrids[grid]);
  }
}

}  // namespace clwitness
