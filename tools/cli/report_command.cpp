#include <filesystem>
#include <memory>

#include "tools/base/output_file.h"
#include "tools/cli/subcommand.h"
#include "tools/html/report_html.h"
#include "tools/report/present/report_json.h"
#include "tools/report/present/report_text.h"
#include "tools/trace/trace_files.h"

namespace clwitness::cli {
namespace {

struct ReportOptions {
  std::vector<std::string> traces;
  std::string format;
  std::string output;
  int rows = 10;
};

std::string report_format(const ReportOptions& options) {
  if (!options.format.empty()) return options.format;
  const std::filesystem::path extension = std::filesystem::path(options.output).extension();
  return extension == ".html" ? "html" : extension == ".json" ? "json" : "text";
}

int run_report(const ReportOptions& options) {
  const std::vector<std::filesystem::path> files = find_traces(options.traces);
  const std::string format = report_format(options);
  refuse_to_overwrite_trace(options.output);
  OutputFile output(options.output);
  const Report report = make_report(files, format == "html");
  output.write(format == "html" ? report_html(report)
               : format == "json"
                   ? report_json(report)
                   : report_text(report, options.rows, Palette::for_stream(output.stream())));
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
  app.add_option("--rows", options->rows,
                 "Rows of each table in the text form; 0 shows every row and every table")
      ->type_name("N")
      ->check(CLI::Range(0, 1'000'000).description(""))
      ->capture_default_str();
  app.footer(
      "Answers four questions: where the device's time went, why host calls took so long, how the "
      "wall time adds up, and what the launch latency is. Counters that a finding discredits are "
      "replaced by a corrected value or by the bound that the host saw, and labelled. The HTML "
      "form is one file that works offline. Exits 0 whatever the verdict.");
  return [options] { return run_report(*options); };
}

const Subcommand kReport(40, "report", "Show where the time went", define_report);

}  // namespace
}  // namespace clwitness::cli
