#pragma once

#include <cstdint>
#include <optional>

#include "tools/import/row.h"

// Host times are the witness against the driver, so a table whose host times are wrong would
// accuse an honest driver. These checks throw a TableError instead.
namespace clwitness {

// The host times of one row must be in order among themselves.
void check_host_order(const Row& row);

// `row` must not repeat `before`, the last row of its queue, or have been enqueued before it.
void check_row_order(const Row& before, const Row& row);

// Notices a host clock that is not in nanoseconds, or was read too seldom, from the rows of one
// device.
class HostClockAudit {
 public:
  void add(const Row& row);
  void finish() const;

 private:
  void add_step(const Row& row);
  void add_pace(const Row& row);

  std::uint64_t calls_ = 0;
  std::uint64_t instant_calls_ = 0;
  std::uint64_t instant_line_ = 0;
  std::uint64_t shortest_call_ = UINT64_MAX;
  bool some_call_returned_early_ = false;

  // The greatest common divisor of the gaps between host times.
  std::uint64_t host_step_ = 0;
  Row::Number last_time_;

  // How much faster than the host's the device's clock has run since `anchor_`.
  std::optional<Row> anchor_;
  std::uint64_t paced_rows_ = 0;
  std::uint64_t fast_rows_ = 0;
  std::uint64_t fast_line_ = 0;
  double fast_ratio_ = 0;
};

}  // namespace clwitness
