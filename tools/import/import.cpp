#include "tools/import/import.h"

#include <fmt/core.h>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/import/audit.h"
#include "tools/import/header.h"
#include "tools/import/trace_builder.h"
#include "tools/os/error.h"
#include "tools/trace/reader.h"
#include "tools/trace/trace_files.h"

namespace clwitness {
namespace {

Provenance read_rows(LineReader& lines, const RowConsumer& consume) {
  const std::string_view opening = lines.first_block();
  if (opening.empty()) throw TableError("the file is empty");
  if (opening.starts_with("PK\x03\x04") || opening.starts_with("\xd0\xcf\x11\xe0")) {
    throw TableError("this is a workbook or an archive, not text; save the table as CSV");
  }
  if (opening.starts_with("SQLite format 3")) {
    throw TableError("this is an SQLite database; if rocprofv3 wrote it, add --output-format csv");
  }
  std::optional<Provenance> provenance;
  std::optional<TableError> near_miss;
  if (opens_as_chrome_log(std::string(opening))) {
    provenance = read_chrome_log(lines, consume);
  } else if (auto header = find_header(lines, near_miss)) {
    provenance = read_table(lines, std::move(*header), consume);
  } else {
    provenance = read_line_log(lines, consume);
    if (!provenance) provenance = read_labelled_log(lines, consume);
  }
  if (provenance) return *provenance;
  throw near_miss.value_or(TableError(
      "this is not a clwitness trace or a log of device times that clwitness knows, and it has no "
      "header with `start` and `end` (durations or totals alone cannot be checked)"));
}

std::string layout_note(const Layout& layout) {
  return fmt::format(
      "Layout: {}. It has no host times and does not say which commands ran in order, so each "
      "command's counters can only be checked against each other.{}",
      layout.name, layout.converted ? " The tool has moved them onto the host's clock." : "");
}

}  // namespace

Imported import_table(const std::filesystem::path& file, Vetting vetting, OutputFile* trace,
                      Progress* progress) {
  const std::filesystem::path name = file == "-" ? "standard input" : file;
  if (std::filesystem::is_regular_file(file) && is_trace(file)) {
    throw InputError(name.string() + ": this is a trace already, which every subcommand reads");
  }
  try {
    Provenance provenance;
    std::vector<std::uint64_t> row_lines;
    InputFile records = InputFile::temporary([&](const std::filesystem::path& path) {
      LineReader lines(file);
      provenance = build_trace(path, name.filename().string(), [&](const RowConsumer& consume) {
        return read_rows(lines, [&](const Row& row) {
          if (vetting == Vetting::kStrict) check_not_labelled_total(row);
          row_lines.push_back(row.line);
          consume(row);
        });
      });
    });
    if (row_lines.empty()) throw TableError("it has no rows with a whole command");
    for (std::uint64_t at = 0; trace != nullptr && at < records.size(); at += 1 << 20) {
      trace->write(records.read(at, 1 << 20));
    }
    Table table = read_trace(name, std::move(records), progress);
    if (provenance.layout != nullptr) {
      provenance.notes.insert(provenance.notes.begin(), layout_note(*provenance.layout));
    } else if (vetting == Vetting::kStrict) {
      audit(table, row_lines, provenance.exported);
    }
    return {std::move(table), std::move(provenance.notes)};
  } catch (const TableError& error) {
    const bool has_advice = std::string_view(error.what()).find("; ") != std::string_view::npos;
    throw InputError(fmt::format("{}: {}{} record the program with `clwitness run`", name.string(),
                                 error.what(), has_advice ? ", or" : ";"));
  } catch (const os::Error& error) {
    throw InputError(fmt::format("{}: {}", name.string(), error.what()));
  }
}

Table read_input(const std::filesystem::path& file, Progress* progress) {
  // A damaged trace is better explained by the trace's reader.
  if (file.extension() == ".clwt" || !std::filesystem::is_regular_file(file) || is_trace(file)) {
    return read_trace(file, progress);
  }
  Imported imported = import_table(file, Vetting::kStrict, nullptr, progress);
  for (const std::string& note : imported.notes) {
    fmt::print(stderr, "{}: {}\n", printable(file.string()), printable(note));
  }
  return std::move(imported.table);
}

}  // namespace clwitness
