#pragma once

#include <array>
#include <cstdint>

#include "tools/import/row.h"

namespace clwitness {

// Notices readings of one clock that a spreadsheet or a floating-point column has rounded and then
// written as integers. A single round value means nothing. The sign is that all of a column's
// values, or all of the clock's, sit on the very grid that such a rounding leaves.
class RoundingAudit {
 public:
  // A grid that divides `tick`, the clock's known step, is no sign of rounding.
  explicit RoundingAudit(std::uint64_t tick) : tick_(tick) {}

  void add(std::uint64_t line, CsvColumn column, std::uint64_t value);

  // Refuses two counters of a row that are out of order by less than rounding would explain.
  void check_order(const Row& row) const;

  // Throws a TableError if the values were rounded.
  void finish() const;

 private:
  static constexpr std::size_t kGridCount = 5;

  // How a set of values sits on one grid.
  struct Fit {
    bool refuted = false;
    bool off_tick = false;    // some value is no multiple of the clock's tick, however rounded
    double odds = 1;          // against its doing so by chance
    std::uint64_t steps = 0;  // the greatest common divisor of the values, in grid steps
    std::uint64_t last = 0;
    // The first value on the grid.
    std::uint64_t line = 0;
    CsvColumn column = CsvColumn::kStart;
    std::uint64_t value = 0;
  };
  using Fits = std::array<Fit, kGridCount>;

  // The grid's step at `value`; 1 where it says nothing.
  std::uint64_t telling_step(std::size_t grid, std::uint64_t value) const;
  // Whether `value` is what rounding to `step` leaves of a multiple of the tick. Then nothing was
  // lost, and it may be the driver's own doing: Oclgrind counts microseconds in a double.
  bool keeps_tick(std::uint64_t value, std::uint64_t step) const;
  static void judge(const Fits& fits, double odds_needed);

  std::uint64_t tick_;
  Fits of_clock_;
  std::array<Fits, static_cast<std::size_t>(CsvColumn::kComplete) + 1> of_column_;
};

}  // namespace clwitness
