#pragma once

#include "tools/report/question.h"

namespace clwitness {

struct Report {
  RunVerdict verdict;
  Document document;
  // The trace for a timeline. It is one, since the clocks of different files are never compared.
  std::unique_ptr<ReportedTrace> drawn;
};

// Works on the files in parallel, showing progress on a terminal. `selection` must outlive it.
Report make_report(const std::vector<std::filesystem::path>& files, const Selection& selection,
                   bool with_timeline);

}  // namespace clwitness
