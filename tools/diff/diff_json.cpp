#include <nlohmann/json.hpp>

#include "tools/base/text.h"
#include "tools/diff/diff_output.h"
#include "tools/verdict/verdict_json.h"

namespace clwitness {
namespace {

Json side_json(const RunSummary& run) {
  return {{"path", valid_utf8(run.path)},
          {"verdict", verdict_name(run.verdict.verdict)},
          {"files", run.verdict.files},
          {"commands", run.verdict.commands.enqueued()},
          {"notes", run.verdict.notes}};
}

Json side_json(const RunSummary& run, const std::optional<std::size_t>& index) {
  if (!index) return nullptr;
  const DeviceVerdict& verdict = run.verdict.devices[*index];
  return {{"name", verdict.device.name},
          {"platform", verdict.device.platform},
          {"driver", verdict.device.driver},
          {"verdict", verdict_name(verdict.verdict)}};
}

Json side_json(const Finding* finding) {
  if (finding == nullptr) return nullptr;
  Json types = Json::array();
  for (const CommandType type : finding->command_types) types.push_back(command_type_name(type));
  Json counters = Json::array();
  for (const Counter counter : finding->counters) counters.push_back(counter_name(counter));
  return {{"level", level_name(finding->level)},
          {"count", finding->count},
          {"command_types", types},
          {"counters", counters},
          {"message", finding->message}};
}

Json side_json(const KindStatistics* statistics) {
  if (statistics == nullptr) return nullptr;
  const bool believed = has_believable_median(*statistics);
  const auto quantile = [&](double fraction) {
    return believed ? Json(statistics->believed.each.quantile(fraction)) : Json();
  };
  const std::string& rule = statistics->rule.empty() ? statistics->correction : statistics->rule;
  return {{"count", statistics->count},
          {"basis", believed ? Json(statistics->corrected ? "corrected" : "measured") : Json()},
          {"p25_ns", quantile(0.25)},
          {"median_ns", quantile(0.5)},
          {"p75_ns", quantile(0.75)},
          {"finding", rule.empty() ? Json() : Json(rule)}};
}

Json change_json(const FindingChange& change) {
  constexpr const char* kKinds[] = {"appeared", "disappeared", "changed", "unchanged"};
  return {{"rule", change.rule},
          {"device", change.device},
          {"change", kKinds[static_cast<std::size_t>(change.kind)]},
          {"tested_in_both", change.tested_in_both},
          {"a", side_json(change.a)},
          {"b", side_json(change.b)}};
}

Json change_json(const TimeChange& change) {
  constexpr const char* kKinds[] = {"slower",    "faster",    "too-few",  "not-comparable",
                                    "only-in-a", "only-in-b", "unchanged"};
  return {{"name", change.command.label()},
          {"command_type", command_type_name(change.command.type)},
          {"device", change.command.device},
          {"change", kKinds[static_cast<std::size_t>(change.kind)]},
          {"ratio", or_null(median_ratio(change))},
          {"a", side_json(change.a)},
          {"b", side_json(change.b)}};
}

}  // namespace

std::string diff_json(const RunDiff& diff) {
  Json json = {{"schema", 1},
               {"a", side_json(diff.a)},
               {"b", side_json(diff.b)},
               {"threshold_percent", diff.threshold * 100},
               {"devices", Json::array()},
               {"findings", Json::array()},
               {"times", Json::array()}};
  for (const DevicePair& pair : diff.devices) {
    json["devices"].push_back({{"a", side_json(diff.a, pair.a)}, {"b", side_json(diff.b, pair.b)}});
  }
  for (const FindingChange& change : diff.findings) json["findings"].push_back(change_json(change));
  for (const TimeChange& change : diff.times) json["times"].push_back(change_json(change));
  return json_text(json);
}

}  // namespace clwitness
