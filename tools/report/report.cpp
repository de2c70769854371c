#include "tools/report/report.h"

#include "tools/base/parallel.h"
#include "tools/check/check.h"
#include "tools/report/analyser.h"
#include "tools/trace/replay.h"
#include "tools/trace/trace_files.h"
#include "tools/verdict/merge.h"

namespace clwitness {
namespace {

struct FileReport {
  FileVerdict verdict;
  Analysis analysis;
  std::optional<Timeline> timeline;
};

// The first pass finds what can be believed, and the second adds it up.
FileReport report_on_file(const std::filesystem::path& file, bool with_timeline,
                          Progress& progress) {
  FileReport report{check_file(file, &progress)};
  Analyser analyser(report.verdict, with_timeline);
  replay_trace(file, analyser, &progress);
  report.analysis = analyser.analysis();
  report.timeline = analyser.timeline();
  return report;
}

constexpr std::uint64_t kPasses = 2;

Report report_on_files(const std::vector<std::filesystem::path>& files, bool with_timeline) {
  Progress progress("analysing", kPasses * total_size(files));
  Report report;
  VerdictMerger merger;
  parallel_in_order(
      files.size(),
      [&](std::size_t index) { return report_on_file(files[index], with_timeline, progress); },
      [&](FileReport file) {
        report.analysis.merge(file.analysis, merger.add(file.verdict));
        report.processes.add(
            summarise_process(file.verdict, file.analysis.wall, file.analysis.commands));
        report.timeline = std::move(file.timeline);
      });
  report.verdict = merger.result();
  return report;
}

}  // namespace

Report make_report(const std::vector<std::filesystem::path>& files, bool with_timeline) {
  Report report = report_on_files(files, with_timeline && files.size() == 1);
  if (with_timeline && !report.timeline) {
    const std::filesystem::path& file = report.processes.most_telling().file;
    Progress progress("drawing the timeline", kPasses * total_size({file}));
    report.timeline = report_on_file(file, true, progress).timeline;
  }
  return report;
}

}  // namespace clwitness
