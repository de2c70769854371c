#include <algorithm>
#include <nlohmann/json.hpp>

#include "embedded_page.h"
#include "tools/base/text.h"
#include "tools/render/render.h"

// The page draws itself from one JSON value, so no text from a program is ever markup.
namespace clwitness {
namespace {

constexpr std::size_t kPageRows = 500;
constexpr std::size_t kPageParts = 50;

const char* tone_name(Tone tone) {
  constexpr const char* kNames[] = {"plain", "good", "warn", "bad"};
  return kNames[static_cast<int>(tone)];
}

// Any text may come from the traced program.
void make_printable(Json& json) {
  if (json.is_string()) json = printable(json.get_ref<const std::string&>());
  if (json.is_structured()) std::for_each(json.begin(), json.end(), make_printable);
}

// `value` is what the page sorts by, or draws.
Json page_cell(const Field& field) {
  Json cell = {{"text", field.shown()}};
  if (field.tone != Tone::kPlain) cell["tone"] = tone_name(field.tone);
  if (const auto* number = std::get_if<std::int64_t>(&field.value)) cell["value"] = *number;
  if (const auto* share = std::get_if<double>(&field.value)) cell["value"] = *share;
  if (field.withheld) return cell;
  if (!field.note.empty()) cell["note"] = field.note;
  if (const auto* ratio = std::get_if<Ratio>(&field.value)) {
    cell["value"] = ratio->value;
    if (ratio->low && ratio->high) cell["interval"] = {*ratio->low, *ratio->high};
  }
  const auto* bins = std::get_if<std::vector<std::uint64_t>>(&field.value);
  if (bins != nullptr && field.unit == Unit::kHistogram) cell["bins"] = *bins;
  return cell;
}

// `room` is how many more rows and parts the table may have.
Json page_row(const ReportRow& row, const std::vector<std::size_t>& shown, std::size_t& room) {
  --room;
  Json object = {{"cells", Json::array()}, {"pieces", Json::array()}, {"parts", Json::array()}};
  for (const std::size_t column : shown) object["cells"].push_back(page_cell(row.fields[column]));
  for (const BarPiece& piece : row.pieces) {
    object["pieces"].push_back({{"label", piece.label},
                                {"amount", piece.nanoseconds},
                                {"colour", "var(--" + std::string(piece.colour) + ")"}});
  }
  for (std::size_t i = 0; i < std::min(row.shown_parts(), kPageParts) && room > 0; ++i) {
    object["parts"].push_back(page_row(row.parts[i], shown, room));
  }
  return object;
}

Json page_table(const Listing& table) {
  const std::vector<std::size_t> shown = table.shown_columns();
  Json columns = Json::array();
  for (const std::size_t column : shown) {
    const Field& field = table.rows[0].fields[column];
    columns.push_back({{"heading", table.heading(column)},
                       {"kind", field.unit == Unit::kRatio  ? "ratio"
                                : field.is_numeric()        ? "numeric"
                                : field.unit == Unit::kText ? "word"
                                : field.unit == Unit::kName ? "name"
                                                            : "prose"}});
  }
  Json rows = Json::array();
  std::size_t all = 0;
  std::size_t room = kPageRows;
  for (const ReportRow& row : table.rows) {
    all += 1 + row.shown_parts();
    if (room > 0) rows.push_back(page_row(row, shown, room));
  }
  return {{"key", table.key},
          {"title", table.title},
          {"note", table.note},
          {"folded", !table.in_text},
          {"stacked", table.stacked},
          {"tolerance", table.tolerance},
          {"columns", columns},
          {"leftOut", all - (kPageRows - room)},
          {"rows", rows}};
}

Json page_section(const Section& section) {
  Json object = {{"key", section.key},           {"name", section.name},
                 {"question", section.question}, {"facts", Json::array()},
                 {"answers", Json::array()},     {"tables", Json::array()}};
  for (const Field& field : section.facts.fields) {
    if (field.heading.empty() || field.shown().empty()) continue;
    object["facts"].push_back(Json::array({field.heading, field.shown()}));
  }
  for (const Answer& answer : section.answers) {
    constexpr const char* kProminences[] = {"headline", "item", "warning", "hint", "detail"};
    object["answers"].push_back(
        {{"text", answer.text},
         {"prominence", kProminences[static_cast<int>(answer.prominence)]},
         {"place", answer.place ? Json{answer.place->begin, answer.place->end} : Json()}});
  }
  for (const Listing& table : section.tables) {
    if (table.shown_columns().empty()) continue;
    object["tables"].push_back(page_table(table));
    // Detail beside a table of the first screen would push the next answers off it.
    if (table.first_screen.empty() && !section.tables[0].first_screen.empty()) {
      object["tables"].back()["folded"] = true;
    }
  }
  return object;
}

Json page_data(const Document& document) {
  Json data = {{"version", CLWITNESS_VERSION}, {"title", document.title},
               {"about", document.about},      {"leads", Json::array()},
               {"notes", document.notes},      {"sections", Json::array()}};
  for (const Lead& lead : document.leads) {
    data["leads"].push_back({{"label", lead.label},
                             {"state", lead.state},
                             {"text", lead.text},
                             {"tone", tone_name(lead.tone)}});
  }
  for (const Section& section : document.sections) {
    data["sections"].push_back(page_section(section));
  }
  return data;
}

}  // namespace

std::string document_html(const Document& document) { return document_html(document, "", {}); }

std::string document_html(const Document& document, std::string_view script, const Json& data) {
  Json all = page_data(document);
  all["extra"] = data;
  make_printable(all);
  // With no "<" in it, nothing in the data can end its <script> element.
  std::string escaped;
  for (const char byte : all.dump()) {
    escaped += byte == '<' ? std::string_view("\\u003c") : std::string_view(&byte, 1);
  }
  std::string page = kEmbeddedPage;
  const auto put = [&page](std::string_view placeholder, std::string_view text) {
    page.replace(page.find(placeholder), placeholder.size(), text);
  };
  put("{{script}}", script);
  put("{{data}}", escaped);
  return page;
}

}  // namespace clwitness
