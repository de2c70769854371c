#include <nlohmann/json.hpp>

#include "tools/base/text.h"
#include "tools/diff/diff_output.h"
#include "tools/model/shape_text.h"
#include "tools/verdict/verdict_json.h"

namespace clwitness {
namespace {

Json side_json(const RunSummary& run) {
  return {{"path", valid_utf8(run.path)},
          {"verdict", verdict_name(run.verdict.verdict)},
          {"files", run.verdict.files},
          {"runs", run.runs},
          {"serialized", run.verdict.serialized},
          {"repaired", run.verdict.repaired},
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

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json side_json(const TimeSide& side, const RunSummary& run) {
  if (side.statistics == nullptr) return nullptr;
  const KindStatistics& statistics = *side.statistics;
  const bool believed = side.has_believable_median();
  const auto quantile = [&](double fraction) {
    return believed ? Json(statistics.believed.each.quantile(fraction)) : Json();
  };
  const auto total = [&](bool known, double sum) {
    return known ? Json(nearest_integer(run.per_run(sum))) : Json();
  };
  const char* basis = statistics.isolated > 0 ? "isolated"
                      : statistics.corrected  ? "corrected"
                                              : "measured";
  Json json = {
      {"count", statistics.count},
      {"basis", believed ? Json(basis) : Json()},
      {"p25_ns", quantile(0.25)},
      {"median_ns", quantile(0.5)},
      {"p75_ns", quantile(0.75)},
      {"total_ns", total(believed, statistics.estimated_total())},
      {"host_total_ns", total(!statistics.windows.each.empty(), statistics.windows.total)},
      {"finding", text_or_null(statistics.rule.empty() ? statistics.correction : statistics.rule)}};
  if (side.variant == nullptr) return json;
  json["program_hash"] = text_or_null(hash_text(side.variant->program));
  json["global_size"] = text_or_null(size_text(side.variant->global_size));
  json["local_size"] = text_or_null(size_text(side.variant->local_size));
  return json;
}

Json side_json(const RepeatedTotal& total) {
  constexpr const char* kBases[] = {"measured", "estimated", "host bound"};
  if (total.basis == RepeatedTotal::Basis::kUnknown) return nullptr;
  return {{"mean_ns", nearest_integer(total.mean)},
          {"min_ns", nearest_integer(total.least)},
          {"max_ns", nearest_integer(total.most)},
          {"basis", kBases[static_cast<int>(total.basis)]}};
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

const char* change_name(Change change) {
  constexpr const char* kNames[] = {"slower",    "faster",    "too-few",  "not-comparable",
                                    "only-in-a", "only-in-b", "unchanged"};
  return kNames[static_cast<std::size_t>(change)];
}

Json change_json(const TimeChange& time, const RunDiff& diff) {
  Json json = {{"name", time.command.label()},
               {"command_type", command_type_name(time.command.type)},
               {"device", time.command.device},
               {"change", change_name(time.change)},
               {"ratio", or_null(time.ratio)},
               {"doubted", time.doubted},
               {"host_change", time.host_change ? Json(change_name(*time.host_change)) : Json()},
               {"host_ratio", or_null(time.host_ratio)},
               {"a", side_json(time.a, diff.a)},
               {"b", side_json(time.b, diff.b)}};
  for (const TimeChange& variant : time.variants)
    json["rows"].push_back(change_json(variant, diff));
  return json;
}

Json totals_json(const RunDiff& diff) {
  constexpr const char* kNames[kRunTotals] = {"wall", "busy", "blocked", "build"};
  Json json;
  for (std::size_t i = 0; i < kRunTotals; ++i) {
    json[kNames[i]] = {{"change", change_name(diff.totals[i].change)},
                       {"ratio", or_null(diff.totals[i].ratio)},
                       {"a", side_json(diff.a.totals[i])},
                       {"b", side_json(diff.b.totals[i])}};
  }
  return json;
}

}  // namespace

std::string diff_json(const RunDiff& diff) {
  Json json = {{"schema", 1},
               {"a", side_json(diff.a)},
               {"b", side_json(diff.b)},
               {"threshold_percent", diff.threshold * 100},
               {"totals", totals_json(diff)},
               {"noise", noise_sentence(diff)},
               {"devices", Json::array()},
               {"findings", Json::array()},
               {"times", Json::array()}};
  for (const DevicePair& pair : diff.devices) {
    json["devices"].push_back({{"a", side_json(diff.a, pair.a)}, {"b", side_json(diff.b, pair.b)}});
  }
  for (const FindingChange& change : diff.findings) json["findings"].push_back(change_json(change));
  for (const TimeChange& time : diff.times) json["times"].push_back(change_json(time, diff));
  return json_text(json);
}

}  // namespace clwitness
