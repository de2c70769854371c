#pragma once

#include <filesystem>
#include <functional>

#include "tools/base/progress.h"
#include "tools/timing/timings.h"
#include "tools/verdict/known_faults.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

// One trace with all that is concluded from it, which is what every view starts from.
class JudgedTrace {
 public:
  // With the calibration that lies beside `file`, or else beside the table's own path.
  explicit JudgedTrace(Table decoded, const std::filesystem::path& file = {});
  // Of a trace, a table or a log. `progress` advances by the bytes read.
  explicit JudgedTrace(const std::filesystem::path& file, Progress* progress = nullptr);
  JudgedTrace(const JudgedTrace&) = delete;
  JudgedTrace& operator=(const JudgedTrace&) = delete;

  const Table& table() const { return table_; }
  const FileVerdict& verdict() const { return verdict_; }
  const Timings& timings() const { return *timings_; }
  // Whether it is worth threads of its own. Small traces are worked on side by side instead.
  bool is_large() const;

 private:
  Table table_;
  FileVerdict verdict_;
  std::vector<Finding> faults_;  // the rules' findings, which `timings_` points into
  std::optional<Timings> timings_;
};

using TraceVisitor = std::function<void(std::size_t, const JudgedTrace&)>;

// Checks the files in parallel, showing progress on a terminal, and merges the verdicts. `also`
// is shown each trace, with its place in `files`, on the thread that judged it.
RunVerdict check_files(const std::vector<std::filesystem::path>& files,
                       const KnownFaults& known = {}, const TraceVisitor& also = {});

}  // namespace clwitness
