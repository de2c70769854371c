#include "tools/verdict/trust_text.h"

#include <fmt/core.h>

#include "tools/base/text.h"

namespace clwitness {
namespace {

std::string trust_cell(const Trust& cell, const Palette& paint) {
  if (cell.state == Trust::State::kNoEvidence) return paint(Style::kDim, "unknown");
  if (cell.state == Trust::State::kGood) return duration_text(static_cast<double>(cell.margin_ns));
  const bool bad = cell.state == Trust::State::kBad;
  const std::string share =
      cell.wrong < cell.checked ? fmt::format(" {}/{}", cell.wrong, cell.checked) : "";
  return paint(bad ? Style::kRed : Style::kYellow, bad ? "WRONG" : "suspect") + share;
}

}  // namespace

std::string trust_table(const TrustTable& trust, const Palette& paint) {
  if (trust.empty()) return "";
  std::vector<std::vector<std::string>> rows = {{"Largest possible error"}};
  for (const Counter counter : kAllCounters) rows[0].emplace_back(counter_name(counter));
  for (const auto& [type, row] : trust) {
    rows.push_back({short_type_name(type)});
    for (const Trust& cell : row) rows.back().push_back(trust_cell(cell, paint));
  }
  return columns(rows, "llllll", 2);
}

}  // namespace clwitness
