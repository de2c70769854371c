#pragma once

#include "tools/check/check.h"
#include "tools/diff/costs.h"
#include "tools/verdict/merge.h"

namespace clwitness {

// One execution of the program under comparison, with all its processes.
struct Run {
  // Later ones are worse. A live run is whole in the regions that it has left.
  enum class Extent : std::uint8_t { kWhole, kLive, kPart };

  std::map<Subject, Cost> costs;
  Extent extent = Extent::kWhole;
  std::uint64_t began = 0;  // by the host's clock; 0 for a table
};

// A or B. The devices of its subjects are those of `verdict`.
struct Side {
  std::string path;
  RunVerdict verdict;
  std::vector<Run> runs;  // in order of time
  std::map<Subject, Details> details;

  // The commands of one run that were refused or failed: those of a kind, or else all.
  double failures(const std::optional<CommandKind>& kind = {}) const;
};

// Reads the files of one side, and tells which of them belong to one run.
class SideReader {
 public:
  SideReader(std::string path, const Selection& selection);

  void read(const std::vector<std::filesystem::path>& files);

  // How many processes each `clwitness run` recorded. Empty if some file came from elsewhere.
  std::multiset<std::size_t> processes_by_mark() const;
  // Each `clwitness run` is a run; or else each repeat of a program and rank is.
  Side side(bool by_mark) const;

 private:
  struct File {
    Process process;
    std::string mark;
    std::uint64_t ended = 0;
    Run run;
  };

  std::vector<std::size_t> runs_by_mark() const;
  std::vector<std::size_t> runs_by_repeat() const;

  std::string path_;
  const Selection& selection_;
  RegionCheck regions_;
  VerdictMerger merger_;
  std::vector<File> files_;  // in order of time
  std::map<Subject, Details> details_;
};

// Both are cut into runs by the same rule.
std::array<Side, 2> sides_of(const SideReader& a, const SideReader& b);

}  // namespace clwitness
