#include "tools/report/present/report_json.h"

#include <nlohmann/json.hpp>

#include "tools/render/render.h"
#include "tools/report/present/sections.h"

namespace clwitness {

std::string report_json(const Report& report) {
  Json object = verdict_json(report.verdict);
  object.update(document_json(document_of(report)));
  return json_text(object);
}

}  // namespace clwitness
