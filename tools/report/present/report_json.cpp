#include "tools/report/present/report_json.h"

#include <nlohmann/json.hpp>

#include "tools/report/present/sections.h"
#include "tools/verdict/verdict_json.h"

namespace clwitness {
namespace {

Json row_json(const ReportRow& row) {
  Json object = Json::object();
  for (const Field& field : row.fields) {
    Json& value = object[std::string(field.key)];
    if (const auto* number = std::get_if<std::int64_t>(&field.value)) value = *number;
    if (const auto* text = std::get_if<std::string>(&field.value)) value = *text;
  }
  return object;
}

Json section_json(const Section& section) {
  Json object = {{"answers", Json::array()}};
  for (const Answer& answer : section.answers) {
    object["answers"].push_back({{"topic", answer.topic}, {"text", answer.text}});
  }
  for (const Table& table : section.tables) {
    Json& rows = object[std::string(table.key)] = Json::array();
    for (const ReportRow& row : table.rows) rows.push_back(row_json(row));
  }
  return object;
}

}  // namespace

std::string report_json(const Report& report) {
  Json object = verdict_json(report.verdict);
  for (const Section& section : document_of(report)) {
    object[std::string(section.key)] = section_json(section);
  }
  return json_text(object);
}

}  // namespace clwitness
