#include <fmt/core.h>

#include <memory>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/cli/selection_options.h"
#include "tools/export/export.h"
#include "tools/os/files.h"
#include "tools/trace/trace_files.h"

namespace clwitness::cli {
namespace {

struct ExportOptions {
  std::string format;
  std::string output;
  std::vector<std::string> traces;
  Selection selection;
};

int run_export(const ExportOptions& options) {
  constexpr std::size_t kMaxNotes = 10;
  const bool timeline = options.format == "perfetto";
  const std::vector<std::filesystem::path> files = find_traces(options.traces);
  refuse_to_overwrite_trace(options.output);
  OutputFile output(options.output);
  if (timeline && os::is_terminal(output.stream())) {
    throw InputError("a Perfetto trace is binary; name a file with -o, such as run.pftrace");
  }
  // On what the traces lack, since the exported data cannot show that.
  std::vector<std::string> notes;
  const EachTrace each_trace = [&](const auto& write) {
    Progress progress("exporting", total_size(files));
    RegionCheck regions(options.selection);
    for (const std::filesystem::path& file : files) {
      const JudgedTrace trace(file, &progress);
      const TraceInfo& info = trace.verdict().info;
      regions.add(info);
      write(trace, Selector(options.selection, info));
      for (const std::string& caveat : caveats(info))
        notes.push_back(file.string() + ": " + caveat);
    }
    regions.require_found();
  };
  if (timeline) {
    export_timeline(each_trace, output);
  } else {
    export_table(each_trace, options.format == "csv" ? RowSyntax::kCsv : RowSyntax::kJsonLines,
                 output);
  }
  output.commit();
  if (notes.size() > kMaxNotes) {
    notes[kMaxNotes] = fmt::format("And {}.", counted(notes.size() - kMaxNotes, "more note"));
    notes.resize(kMaxNotes + 1);
  }
  for (const std::string& note : notes) fmt::print(stderr, "{}\n", printable(note));
  return 0;
}

Action define_export(CLI::App& app) {
  const auto options = std::make_shared<ExportOptions>();
  app.add_option("--format", options->format,
                 "perfetto: a timeline for the Perfetto viewer. csv, jsonl: one row a command, "
                 "with the raw counters and the duration that can be believed")
      ->check(CLI::IsMember({"perfetto", "csv", "jsonl"}))
      ->required();
  app.add_option("-o,--output", options->output, "Write here instead of to standard output")
      ->type_name("FILE");
  app.add_option("TRACE", options->traces, "Trace files, or directories of them")->required();
  add_selection_options(app, options->selection);
  return [options] { return run_export(*options); };
}

const Subcommand kExport(50, "export", "Write traces for Perfetto, pandas or DuckDB",
                         define_export);

}  // namespace
}  // namespace clwitness::cli
