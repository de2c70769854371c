#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "tools/import/host_audit.h"
#include "tools/import/rounding_audit.h"
#include "tools/import/row.h"

namespace clwitness {

// Looks for signs that well-formed rows are not as they were logged, or were logged wrongly, and
// throws a TableError before the damage can be blamed on a driver.
class TableAudit {
 public:
  // The host clock of an `exported` table is known to be sound.
  explicit TableAudit(bool exported) : exported_(exported) {}

  void add(const Row& row);
  void finish() const;

 private:
  struct DeviceAudit {
    explicit DeviceAudit(std::uint64_t resolution) : rounding(resolution) {}

    RoundingAudit rounding;
    HostClockAudit host_clock;
  };

  void check_not_total(const Row& row);

  bool exported_;
  // Wall clocks tick in microseconds on some systems.
  RoundingAudit host_rounding_{1000};
  std::map<std::string, DeviceAudit> devices_;
  std::map<std::pair<std::string, std::string>, Row> last_of_queue_;
  std::uint64_t rows_ = 0;
  std::uint64_t start_sum_ = 0;
  std::uint64_t end_sum_ = 0;
  std::uint64_t sums_line_ = 0;  // the last row, when it holds the sums of the others
  std::optional<TableError> misplaced_;
};

}  // namespace clwitness
