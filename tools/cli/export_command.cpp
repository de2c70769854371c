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
  const ExportFormat format = options.format == "perfetto" ? ExportFormat::kPerfetto
                              : options.format == "csv"    ? ExportFormat::kCsv
                                                           : ExportFormat::kJsonLines;
  const std::vector<std::filesystem::path> files = find_traces(options.traces);
  refuse_to_overwrite_trace(options.output);
  OutputFile output(options.output);
  if (format == ExportFormat::kPerfetto && os::is_terminal(output.stream())) {
    throw InputError("a Perfetto trace is binary; name a file with -o, such as run.pftrace");
  }
  const std::vector<std::string> notes = export_traces(files, format, options.selection, output);
  output.commit();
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
