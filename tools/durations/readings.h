#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tools/durations/read_log.h"
#include "tools/verdict/verdict.h"

namespace clwitness::durations {

// The commands of one row of which the program read a value that a finding covers.
struct WrongReads {
  std::string rule;
  std::uint64_t count = 0;
  CounterMask counters = 0;
  bool durations = false;  // else END - START is right, and some other difference is not
  std::vector<const ReadCommand*> listed;  // those that are known one by one
};

// What the program read of each row, to be held against the findings once they are known.
class Readings {
 public:
  void add(const ReadCommand& command);

  // For each row, by the finding that covers most of what the program was given unrepaired.
  std::map<const Row*, WrongReads> wrong_reads(const FileVerdict& file) const;

  // Beyond those, the rows of which it read counters from two clocks, with the rule that shows it.
  std::map<const Row*, std::string> reads_across_clocks(const FileVerdict& file) const;

  // As if no finding covered any. `driver` is the evidence on the driver's own durations.
  Reads reads(const Row& row, const Confirmation& driver) const;

 private:
  // Sums over commands whose START or END was repaired.
  struct Repaired {
    double given = 0;
    double reported = 0;
    double windows = 0;
  };

  struct RowReads {
    const Row* row = nullptr;
    Reads reads;
    bool any_end = false;
    bool any_untimed = false;  // whose END it was given as it was
    std::array<std::uint64_t, kEveryCounter + 1> by_unrepaired = {};
    Repaired first;
    Repaired warm;
  };

  using Test = bool (*)(CounterMask read, const Coverage& cover);
  std::map<const Row*, WrongReads> covered_by(const Finding& finding, Test test) const;

  std::vector<RowReads> rows_;
  std::vector<ReadCommand> listed_;  // the first that were read, in order
};

// How many durations of the row the finding shows to be wrong.
std::uint64_t wrong_durations(const Finding& finding, const Row& row);

}  // namespace clwitness::durations
