#include "tools/report/report.h"

#include "tools/base/parallel.h"
#include "tools/check/check.h"
#include "tools/report/analyser.h"
#include "tools/trace/reader.h"
#include "tools/trace/trace_files.h"
#include "tools/verdict/merge.h"

namespace clwitness {
namespace {

struct FileReport {
  FileVerdict verdict;
  Analysis analysis;
  std::optional<Timeline> timeline;
};

FileReport report_on_file(const std::filesystem::path& file, const Selection& selection,
                          bool with_timeline, Progress& progress) {
  const JudgedTrace trace(file, &progress);
  FileReport report{trace.verdict()};
  Analyser analyser(trace, selection, with_timeline);
  report.analysis = analyser.analysis();
  report.timeline = analyser.timeline();
  return report;
}

}  // namespace

Report make_report(const std::vector<std::filesystem::path>& files, const ReportRequest& request) {
  const Selection& selection = request.selection;
  const bool draw_now = request.with_timeline && files.size() == 1;
  const bool draw_later = request.with_timeline && !draw_now;
  Progress progress("analysing", total_size(files));
  Report report{.selection = selection};
  VerdictMerger merger;
  RegionCheck regions(selection);
  parallel_in_order(
      files.size(),
      [&](std::size_t index) {
        return report_on_file(files[index], selection, draw_now, progress);
      },
      [&](FileReport file) {
        const std::vector<std::size_t> devices = merger.add(file.verdict);
        regions.add(file.verdict.info);
        report.analysis.merge(file.analysis, devices);
        report.processes.add(
            summarise_process(file.verdict, file.analysis.wall, file.analysis.commands));
        report.timeline = std::move(file.timeline);
        if (request.on_file) request.on_file(file.verdict.info, file.analysis, devices);
      });
  regions.require_found();
  report.verdict = merger.result();
  if (!selection.is_whole()) report.verdict.notes.push_back(selection.note());
  if (draw_later) {
    const std::filesystem::path& file = report.processes.most_telling().file;
    progress.extend(total_size({file}));
    report.timeline = report_on_file(file, selection, true, progress).timeline;
  }
  return report;
}

}  // namespace clwitness
