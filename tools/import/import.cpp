#include "tools/import/import.h"

#include <fmt/core.h>

#include <map>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/import/audit.h"
#include "tools/import/cells.h"
#include "tools/import/row_reader.h"
#include "tools/import/trace_builder.h"

namespace clwitness {
namespace {

constexpr std::size_t kOpeningRows = 256;

// A trace declares a device before its first row, but a table may give its resolution later.
std::vector<Row> read_opening_rows(RowReader& reader) {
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

ImportSummary summary_of(const TableHeader& header, const TableTraceBuilder& builder) {
  ImportSummary summary = {builder.rows(), builder.device_labels().size()};
  if (!header.unknown_names.empty()) {
    summary.notes.push_back(fmt::format("Ignored {}: {}.",
                                        counted(header.unknown_names.size(), "unknown column"),
                                        listed(header.unknown_names)));
  }
  if (!header.place(Column::kHostEnter)) {
    summary.notes.emplace_back(
        "Without `host_enter`, the counters can only be checked against each other.");
  }
  if (!header.exported()) {
    note_lookalikes(builder.device_labels(), "devices", summary.notes);
    note_lookalikes(builder.queue_labels(), "queues", summary.notes);
  }
  return summary;
}

ImportSummary import_rows(RowReader& reader, TableTraceBuilder& builder, Vetting vetting) {
  TableAudit audit(reader.header().exported());
  const auto add = [&](const Row& row) {
    check_host_order(row);
    if (vetting == Vetting::kStrict) audit.add(row);
    builder.add(row);
  };
  for (const Row& row : read_opening_rows(reader)) add(row);
  for (Row row; reader.next(row);) add(row);
  if (builder.rows() == 0) throw TableError("there are no rows below the header");
  audit.finish();
  builder.commit();
  return summary_of(reader.header(), builder);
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
    RowReader reader(table);
    TableTraceBuilder builder(name.filename().string(), trace);
    return import_rows(reader, builder, vetting);
  } catch (const TableError& error) {
    throw InputError(fmt::format("{}: {}", name.string(), error.what()));
  }
}

}  // namespace clwitness
