#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tools/base/distribution.h"
#include "tools/report/command_kinds.h"
#include "tools/report/command_row.h"
#include "tools/table/observer.h"

// "Which kernel took the time?": durations by kernel and by transfer.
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
  std::uint64_t count = 0;           // all but those that failed
  std::uint64_t sampled_out = 0;     // of those, how many had no event or were only counted
  std::uint64_t skipped = 0;         // those of `sampled_out` that were only counted
  std::uint64_t batched = 0;         // and how many, with no finding, share a batch's counters
  std::uint64_t copied_nothing = 0;  // and how many are maps too quick to have copied their bytes
  std::uint64_t zeros = 0;           // and how many have END equal to START
  Durations believed;                // from counters that nothing discredits, or from running alone
  bool corrected = false;            // some of `believed` had a wrong unit put right
  std::uint64_t isolated = 0;        // those of `believed` that the host timed
  double isolation_error = 0;        // of their sum
  Durations discredited;             // host bounds, in place of counters that are wrong or missing
  Durations unsampled;               // host bounds of the commands that had no event
  // Host bounds of all, to compare with a run that has no better. `each` has one value for all the
  // commands that one wait ended: their mean.
  Durations windows;
  std::string rule;        // the finding behind `discredited`
  std::string correction;  // the finding behind `corrected` or `isolated`

  // The believed time, scaled up for the commands that were sampled out.
  double estimated_total() const {
    return believed.total + believed.each.mean() * static_cast<double>(sampled_out);
  }
  void merge(const KindStatistics& other);
};

// Orders variants, and the shapes that stand for them.
struct ByVariant {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)

  bool operator()(const auto& a, const auto& b) const {
    return std::tie(a.program, a.global_size, a.local_size) <
           std::tie(b.program, b.global_size, b.local_size);
  }
};

template <typename Value>
using VariantMap = std::map<Variant, Value, ByVariant>;

// Over all kernels. Further launches go to their kernel's unknown variant.
inline constexpr std::size_t kMaxVariants = 4096;

struct KindTotals {
  KindStatistics all;
  VariantMap<KindStatistics> variants;  // of a kernel
};

using CommandTable = std::map<CommandKind, KindTotals>;

// Adds one file's table to a run's. `devices` is what VerdictMerger::add returned for the file.
void merge_tables(CommandTable& run, const CommandTable& file,
                  const std::vector<std::size_t>& devices);

// How far the host windows seen so far reach on one queue.
class WindowCoverage {
 public:
  // Returns the part of the row's window that is new. It must have one.
  std::int64_t extend(const CommandRow& row);

 private:
  std::uint32_t queue_ = 0;
  HostTime until_ = kNoTime;
};

class CommandTableBuilder {
 public:
  void add(const CommandRow& row);
  // Commands that were only counted. They have no kind if they were not told apart.
  void add_skipped(std::optional<std::uint32_t> kind, std::uint64_t count);

  CommandTable table(const CommandKinds& kinds) const;

 private:
  struct Tally {
    KindStatistics statistics;
    WindowCoverage bounds;
    WindowCoverage windows;
    // The commands since the last window that was new.
    std::int64_t batch_time = 0;
    std::int64_t batch_size = 0;

    // `share` is the row's part of the sum over its class.
    void add(const CommandRow& row, std::int64_t share);
    void add_window(const CommandRow& row);
    KindStatistics result(std::uint64_t skipped) const;
  };
  struct Entry {
    Tally all;
    VariantMap<Tally> variants;
    std::uint64_t skipped = 0;  // of unknown variants
  };

  Entry& entry(std::uint32_t kind);
  Tally& variant(Entry& entry, const Shape& shape);

  std::vector<Entry> entries_;
  std::size_t variants_ = 0;
  std::uint64_t skipped_ = 0;  // of unknown kinds
  std::map<CommandClass, WindowCoverage> class_coverage_;
};

}  // namespace clwitness
