#include "tools/report/present/report_json.h"

#include <nlohmann/json.hpp>
#include <type_traits>

#include "tools/report/present/sections.h"

namespace clwitness {
namespace {

Json row_json(const ReportRow& row) {
  Json object = fields_json(row);
  for (const ReportRow& part : row.parts) object["rows"].push_back(row_json(part));
  return object;
}

Json section_json(const Section& section) {
  Json object = {{"answers", Json::array()}};
  for (const Answer& answer : section.answers) {
    object["answers"].push_back({{"topic", answer.topic}, {"text", answer.text}});
  }
  for (const Listing& table : section.tables) {
    Json& rows = object[std::string(table.key)] = Json::array();
    for (const ReportRow& row : table.rows) rows.push_back(row_json(row));
  }
  return object;
}

}  // namespace

Json fields_json(const ReportRow& row) {
  Json object = Json::object();
  for (const Field& field : row.fields) {
    Json& value = object[std::string(field.key)];
    std::visit(
        [&]<typename Value>(const Value& known) {
          if constexpr (!std::is_same_v<Value, std::monostate>) value = known;
        },
        field.value);
  }
  return object;
}

std::string report_json(const Report& report) {
  Json object = verdict_json(report.verdict);
  for (const Section& section : document_of(report)) {
    object[std::string(section.key)] = section_json(section);
  }
  return json_text(object);
}

}  // namespace clwitness
