#include <nlohmann/json.hpp>
#include <type_traits>

#include "tools/render/render.h"

namespace clwitness {

Json row_json(const ReportRow& row) {
  Json object = Json::object();
  for (const Field& field : row.fields) {
    const std::string key(field.key);
    if (key.empty()) continue;
    object[key] = nullptr;
    if (field.unit == Unit::kRatio) {
      object[key + "_low"] = nullptr;
      object[key + "_high"] = nullptr;
    }
    std::visit(
        [&]<typename Value>(const Value& known) {
          if constexpr (std::is_same_v<Value, Ratio>) {
            object[key] = known.value;
            if (known.low) object[key + "_low"] = *known.low;
            if (known.high) object[key + "_high"] = *known.high;
          } else if constexpr (!std::is_same_v<Value, std::monostate>) {
            object[key] = known;
          }
        },
        field.value);
  }
  for (const ReportRow& part : row.parts) object["rows"].push_back(row_json(part));
  return object;
}

std::string json_text(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

Json document_json(const Document& document) {
  Json all = Json::object();
  for (const Section& section : document.sections) {
    Json& object = section.key.empty() ? all : all[std::string(section.key)];
    if (!section.key.empty()) {
      Json& answers = object["answers"] = Json::array();
      for (const Answer& answer : section.answers) {
        answers.push_back({{"topic", answer.topic}, {"text", answer.text}});
      }
    }
    object.update(row_json(section.facts));
    for (const Listing& table : section.tables) {
      if (table.key.empty()) continue;
      Json& rows = object[std::string(table.key)] = Json::array();
      for (const ReportRow& row : table.rows) rows.push_back(row_json(row));
    }
  }
  return all;
}

}  // namespace clwitness
