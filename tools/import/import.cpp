#include "tools/import/import.h"

#include <fmt/core.h>

#include <map>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/import/audit.h"
#include "tools/import/cells.h"
#include "tools/import/chrome_log.h"
#include "tools/import/enqueue_order.h"
#include "tools/import/table_reader.h"
#include "tools/import/trace_builder.h"

namespace clwitness {
namespace {

constexpr std::size_t kOpeningRows = 256;

// A trace declares a device before its first row, but a table may give its resolution later.
std::vector<Row> read_opening_rows(TableReader& reader) {
  std::vector<Row> rows;
  std::map<std::string, Row::Number> resolutions;
  for (Row row; rows.size() < kOpeningRows && reader.next(row);) {
    if (row.resolution) resolutions.try_emplace(row.device, row.resolution);
    rows.push_back(row);
  }
  for (Row& row : rows) {
    if (!row.resolution) row.resolution = resolutions[row.device];
  }
  return rows;
}

// Keeping them apart can hide a fault, where joining them could make one.
void note_lookalikes(const std::vector<std::string>& labels, std::string_view nouns,
                     std::vector<std::string>& notes) {
  std::map<std::string, std::string> by_letters;
  for (const std::string& label : labels) {
    const auto& [letters, first] = *by_letters.try_emplace(folded(label), label).first;
    if (letters.empty() || first == label) continue;
    notes.push_back(fmt::format(R"(Took "{}" and "{}" for different {}.)", first, label, nouns));
    return;
  }
}

constexpr std::string_view kRecordInstead = "Record the program with `clwitness run -- PROGRAM`";

std::vector<std::string> notes_on(const TableReader& reader, const TableTraceBuilder& builder) {
  const TableHeader& header = reader.header();
  std::vector<std::string> notes = reader.notes();
  if (header.layout != nullptr) return notes;
  if (!header.unknown_names.empty()) {
    notes.push_back(fmt::format("Ignored {}: {}.",
                                counted(header.unknown_names.size(), "unknown column"),
                                listed(header.unknown_names)));
  }
  if (!header.place(CsvColumn::kHostEnter)) {
    notes.emplace_back(
        "Without `host_enter`, the counters can only be checked against each other.");
  }
  if (!header.exported()) {
    note_lookalikes(builder.device_labels(), "devices", notes);
    note_lookalikes(builder.queue_labels(), "queues", notes);
  }
  return notes;
}

struct TableContents {
  const Layout* layout = nullptr;
  bool order_unknown = true;
  std::vector<std::string> notes;
};

TableContents read_table(TableReader reader, TableTraceBuilder& builder, Vetting vetting) {
  const Layout* layout = reader.header().layout;
  TableAudit audit(reader.header().exported());
  EnqueueOrder order;
  const auto add = [&](const Row& row) {
    check_host_order(row);
    if (vetting == Vetting::kStrict && layout == nullptr) audit.add(row);
    order.add(row);
    builder.add(row);
  };
  for (const Row& row : read_opening_rows(reader)) add(row);
  for (Row row; reader.next(row);) add(row);
  if (builder.rows() == 0) throw TableError("there are no rows below the header");
  audit.finish();
  TableContents contents{layout, layout != nullptr || reader.has_unordered_list(),
                         notes_on(reader, builder)};
  if (!contents.order_unknown && order.first_backward_line() != 0) {
    contents.order_unknown = true;
    contents.notes.push_back(
        fmt::format("`queued` runs backwards in row {}: the rows are not in enqueue order, or come "
                    "from several queues. The order of commands is not checked.",
                    order.first_backward_line()));
  }
  return contents;
}

TableError no_counters(std::string_view what, std::string_view advice) {
  return TableError(
      fmt::format("this is {}. It holds only durations or totals, which cannot be checked: that "
                  "takes the counters that they were computed from. {}{}{}",
                  what, kRecordInstead, advice.empty() ? "" : ", or ", advice));
}

TableError unrecognised(LineReader& lines) {
  const std::string opening(lines.next_block());
  if (opening.empty()) return TableError("the file is empty");
  const std::string words = folded(opening.substr(0, 4096));
  for (const char* word :
       {"duration", "elapsed", "total", "average", "timems", "timeus", "timens"}) {
    if (words.find(word) != std::string::npos)
      return no_counters("a table or a printout with no `start` and `end`", "");
  }
  return TableError(
      "not a clwitness trace or a log that `clwitness import` knows, and it has no header row with "
      "the columns `start` and `end`");
}

TableContents read_any(LineReader& lines, TableTraceBuilder& builder, Vetting vetting) {
  const std::string_view opening = lines.next_block();
  if (opening.starts_with("PK\x03\x04") || opening.starts_with("\xd0\xcf\x11\xe0")) {
    throw TableError("this is a workbook or an archive, not text; save the table as CSV");
  }
  lines.rewind();
  // JSON may have one endless line, and has no header.
  std::optional<TableError> near_miss;
  if (auto header = opens_as_json(lines) ? std::nullopt : find_header(lines, near_miss)) {
    lines.commit();
    return read_table({lines, std::move(*header)}, builder, vetting);
  }
  const Layout* layout = recognise_log(lines);
  if (layout == nullptr) throw near_miss ? TableError(*near_miss) : unrecognised(lines);
  if (layout->syntax == Layout::Syntax::kDurations) throw no_counters(layout->name, layout->advice);
  lines.commit();
  TableContents contents{layout, true,
                         read_log(*layout, lines, [&](const Row& row) { builder.add(row); })};
  if (builder.rows() == 0) {
    throw TableError(
        fmt::format("this looks like the layout \"{}\", but no command in it has device times. {}",
                    layout->name, kRecordInstead));
  }
  return contents;
}

}  // namespace

ImportSummary import_table(const std::filesystem::path& table, const std::filesystem::path& trace,
                           Vetting vetting) {
  std::error_code ignored;
  if (std::filesystem::equivalent(table, trace, ignored)) {
    throw InputError(fmt::format("{}: the trace would overwrite the table", table.string()));
  }
  const std::filesystem::path name = table == "-" ? "standard input" : table;
  try {
    LineReader lines(table);
    TableTraceBuilder builder(trace);
    auto [layout, order_unknown, notes] = read_any(lines, builder, vetting);
    builder.commit(name.filename().string(), layout, order_unknown);
    if (layout != nullptr) {
      notes.insert(
          notes.begin(),
          fmt::format("Layout: {}. It has no host times and does not say which commands ran in "
                      "order, so each command's counters can only be checked against each other.{}",
                      layout->name,
                      layout->converted ? " The tool has moved them onto the host's clock." : ""));
    }
    return {builder.rows(), builder.device_labels().size(), notes};
  } catch (const TableError& error) {
    throw InputError(fmt::format("{}: {}", name.string(), error.what()));
  }
}

}  // namespace clwitness
