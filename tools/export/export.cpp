#include "tools/export/export.h"

#include <fmt/core.h>

#include <memory>

#include "tools/base/text.h"
#include "tools/check/check.h"
#include "tools/export/table_exporter.h"
#include "tools/export/timeline_exporter.h"
#include "tools/trace/trace_files.h"

namespace clwitness {
namespace {

constexpr std::size_t kMaxExportNotes = 10;

std::unique_ptr<Exporter> exporter_for(ExportFormat format, OutputFile& output) {
  if (format == ExportFormat::kPerfetto) return timeline_exporter(output);
  return table_exporter(format == ExportFormat::kCsv ? csv_sink(output) : json_lines_sink(output));
}

}  // namespace

std::vector<std::string> export_traces(const std::vector<std::filesystem::path>& files,
                                       ExportFormat format, const Selection& selection,
                                       OutputFile& output) {
  const std::unique_ptr<Exporter> exporter = exporter_for(format, output);
  Progress progress("exporting", total_size(files));
  std::vector<std::string> notes;
  std::uint64_t note_count = 0;
  RegionCheck regions(selection);
  for (const std::filesystem::path& file : files) {
    const JudgedTrace trace(file, &progress);
    const FileVerdict& verdict = trace.verdict();
    regions.add(verdict.info);
    exporter->add(trace, Selector(selection, verdict.info));
    for (const std::string& caveat : caveats(verdict.info)) {
      if (++note_count > kMaxExportNotes) continue;
      notes.push_back(fmt::format("{}: {}", file.string(), caveat));
    }
  }
  regions.require_found();
  exporter->finish();
  if (note_count > notes.size()) {
    notes.push_back(fmt::format("And {}.", counted(note_count - notes.size(), "more note")));
  }
  return notes;
}

}  // namespace clwitness
