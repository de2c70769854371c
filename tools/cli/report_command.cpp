#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>

#include "tools/cli/selection_options.h"
#include "tools/html/report_html.h"
#include "tools/render/render.h"
#include "tools/trace/trace_files.h"
#include "tools/verdict/verdict_document.h"
#include "tools/verdict/verdict_json.h"

namespace clwitness::cli {
namespace {

constexpr std::size_t kDefaultRows = 10;

struct ReportOptions {
  std::vector<std::string> traces;
  std::string format;
  std::string output;
  bool all = false;
  std::optional<std::size_t> rows;
  Selection selection;
};

std::string report_format(const ReportOptions& options) {
  if (!options.format.empty()) return options.format;
  const std::filesystem::path extension = std::filesystem::path(options.output).extension();
  return extension == ".html" ? "html" : extension == ".json" ? "json" : "text";
}

std::string report_text(const Report& report, const ReportOptions& options, const Palette& paint) {
  if (!options.all && !options.rows) return first_screen_text(report.document, paint);
  std::string text = document_text(report.document, options.rows.value_or(kDefaultRows), paint);
  if (report.verdict.findings.empty()) return text;
  RunVerdict findings = report.verdict;
  findings.notes.clear();  // they were said at the top
  return text + "\n" + driver_text(findings, Detail::kBrief, paint);
}

std::string report_json(const Report& report) {
  Json object = verdict_json(report.verdict);
  object.update(document_json(report.document));
  return json_text(object);
}

int run_report(const ReportOptions& options) {
  const std::vector<std::filesystem::path> files = find_traces(options.traces);
  const std::string format = report_format(options);
  refuse_to_overwrite_trace(options.output);
  OutputFile output(options.output);
  const Report report = make_report(files, options.selection, format == "html");
  output.write(format == "html" ? report_html(report)
               : format == "json"
                   ? report_json(report)
                   : report_text(report, options, Palette::for_stream(output.stream())));
  output.commit();
  return 0;
}

Action define_report(CLI::App& app) {
  const auto options = std::make_shared<ReportOptions>();
  app.add_option("TRACE", options->traces, "Trace files, or directories of them")->required();
  app.add_option("--format", options->format,
                 "The default is text, or what an output file ending in .json or .html implies")
      ->check(CLI::IsMember({"text", "json", "html"}));
  app.add_option("-o,--output", options->output, "Write to this file instead of standard output")
      ->type_name("FILE");
  app.add_flag("--all", options->all, "Show every section, not only what fits one screen");
  app.add_option("--rows", options->rows,
                 "Like --all, with this many rows a table instead of 10. 0 shows every row and "
                 "every table")
      ->type_name("N")
      ->check(CLI::Range(0, 1'000'000).description(""));
  add_selection_options(app, options->selection);
  app.footer(
      "Says whether the program's own numbers can be trusted, where the run's time went, why, and "
      "what a fix would gain. Wrong counters are never used: a corrected value or an upper bound "
      "from the host stands in, and is labelled. The HTML form is one file that works offline. "
      "Exits 0 whatever the verdict.");
  return [options] { return run_report(*options); };
}

const Subcommand kReport(40, "report", "Show where the time went", define_report);

}  // namespace
}  // namespace clwitness::cli
