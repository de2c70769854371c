#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tools/base/distribution.h"
#include "tools/model/observer.h"
#include "tools/report/command_kinds.h"
#include "tools/report/command_row.h"

// "My summed kernel time makes no sense": durations by kernel and by transfer.
namespace clwitness {

// Commands whose durations are known in the same way.
struct Durations {
  Distribution each;
  // The time that they took together. For host bounds on an in-order queue, where the windows
  // overlap and the commands cannot, this is less than each.total().
  double total = 0;
  // Their part of the sum over all kernels, or over all transfers, whose windows overlap likewise.
  double share = 0;
  double bytes = 0;

  void merge(const Durations& other);
};

struct KindStatistics {
  std::uint64_t count = 0;        // all but those that failed
  std::uint64_t sampled_out = 0;  // of those, how many had no event
  std::uint64_t batched = 0;      // and how many, with no finding, share a batch's counters
  Durations believed;             // from counters that nothing discredits
  bool corrected = false;         // some of `believed` had a wrong unit put right
  Durations discredited;          // host bounds, in place of counters that are wrong or missing
  Durations unsampled;            // host bounds of the commands that had no event
  std::string rule;               // the finding behind `discredited`
  std::string correction;         // the finding behind `corrected`

  void merge(const KindStatistics& other);
};

using CommandTable = std::map<CommandKind, KindStatistics>;

// Adds one file's table to a run's. `devices` is what VerdictMerger::add returned for the file.
void merge_tables(CommandTable& run, const CommandTable& file,
                  const std::vector<std::size_t>& devices);

class CommandTableBuilder {
 public:
  void add(const CommandRow& row);

  CommandTable table(const CommandKinds& kinds) const;

 private:
  // How far the host windows seen so far reach on one queue.
  struct Coverage {
    std::uint32_t queue = 0;
    HostTime until = kNoTime;

    // Returns the part of the row's window that is new.
    std::int64_t extend(const CommandRow& row);
  };
  struct Entry {
    KindStatistics statistics;
    Coverage coverage;
  };

  std::vector<Entry> entries_;
  std::map<CommandClass, Coverage> class_coverage_;
};

// Whether a command belongs in the report's sums: it did not fail, and `file` knows its device. A
// trace that is still being written may have gained one since it was checked.
bool ran_on_known_device(const Command& command, const FileVerdict& file);

// The table of one file, for a caller that needs nothing else of the report.
class CommandTableObserver : public TraceObserver {
 public:
  explicit CommandTableObserver(const FileVerdict& file) : file_(file) {}

  void on_command(const Command& command) override;

  CommandTable table() const { return builder_.table(kinds_); }

 private:
  const FileVerdict& file_;
  CommandKinds kinds_;
  CommandTableBuilder builder_;
};

}  // namespace clwitness
