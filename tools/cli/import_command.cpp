#include <fmt/core.h>

#include <memory>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/cli/subcommand.h"
#include "tools/import/import.h"

namespace clwitness::cli {
namespace {

struct ImportOptions {
  std::string table;
  std::string output;
  bool as_is = false;
};

int run_import(const ImportOptions& options) {
  std::error_code ignored;
  if (std::filesystem::equivalent(options.table, options.output, ignored)) {
    throw InputError(fmt::format("{}: the trace would overwrite the table", options.table));
  }
  OutputFile trace(options.output);
  const auto [table, notes] =
      import_table(options.table, options.as_is ? Vetting::kAsIs : Vetting::kStrict, &trace);
  trace.commit();
  fmt::print(stderr, "Imported {} on {} into {}.\n", counted(table.commands.size, "command"),
             counted(table.info.devices.size(), "device"), printable(options.output));
  for (const std::string& note : notes) fmt::print(stderr, "{}\n", printable(note));
  return 0;
}

Action define_import(CLI::App& app) {
  const auto options = std::make_shared<ImportOptions>();
  app.add_option(
         "TABLE", options->table,
         "A log of the Intercept Layer, unitrace, onetrace, rocprof or llama.cpp, a printout of "
         "labelled counters, or a CSV file; - is standard input. A CSV file has one row a "
         "command, in enqueue order, with times in nanoseconds. It needs the columns start and "
         "end; "
         "`clwitness generate columns` lists the others")
      ->required();
  app.add_option("-o,--output", options->output, "The trace to write")
      ->type_name("FILE.clwt")
      ->required();
  app.add_flag("--as-is", options->as_is,
               "Accept a table that seems rounded, re-sorted or timed by a wrong host clock. If it "
               "is, the driver will be blamed for that");
  return [options] { return run_import(*options); };
}

const Subcommand kImport(60, "import", "Turn a log or a table of timings into a trace",
                         define_import);

}  // namespace
}  // namespace clwitness::cli
