#include <nlohmann/json.hpp>

#include "tools/base/text.h"
#include "tools/diff/diff_output.h"
#include "tools/model/shape_text.h"
#include "tools/render/render.h"
#include "tools/verdict/verdict_json.h"

namespace clwitness {
namespace {

Json side_json(const Side& run) {
  return {{"path", valid_utf8(run.path)},
          {"verdict", verdict_name(run.verdict.verdict)},
          {"files", run.verdict.files},
          {"runs", run.runs.size()},
          {"serialized", run.verdict.serialized},
          {"repaired", run.verdict.repaired},
          {"commands", run.verdict.commands.enqueued()},
          {"notes", run.verdict.notes}};
}

Json side_json(const Side& run, const std::optional<std::size_t>& index) {
  if (!index) return nullptr;
  const DeviceVerdict& verdict = run.verdict.devices[*index];
  return {{"name", verdict.device.name},
          {"platform", verdict.device.platform},
          {"driver", verdict.device.driver},
          {"verdict", verdict_name(verdict.verdict)}};
}

Json side_json(const Finding* finding) {
  if (finding == nullptr) return nullptr;
  Json all = finding_json(*finding);
  Json json;
  for (const char* key : {"level", "count", "command_types", "counters", "message"})
    json[key] = all[key];
  return json;
}

Json side_json(const SideCosts& side) {
  if (side.subject == nullptr) return nullptr;
  const Total& total = side.sum.commands;
  const bool believed = side.sum.time.known && total.timed > 0;
  const char* basis = total.isolated > 0    ? "isolated"
                      : total.corrected > 0 ? "corrected"
                                            : "measured";
  ReportRow row = ReportRow()
                      .count("count", "", total.count)
                      .text("state", "", std::string(state_name(total.state())))
                      .text("basis", "", believed ? basis : "");
  for (const auto& [key, fraction] :
       {std::pair("p25_ns", 0.25), {"median_ns", 0.5}, {"p75_ns", 0.75}}) {
    row.time(key, "", only_if(believed, side.details->each.quantile(fraction)));
  }
  row.time("total_ns", "", side.typical_total(&Cost::time))
      .time("host_total_ns", "", side.typical_total(&Cost::host))
      .text("finding", "", total.rule);
  if (const std::optional<Variant>& variant = side.subject->variant) {
    row.text("program_hash", "", hash_text(variant->program))
        .text("global_size", "", size_text(variant->global_size))
        .text("local_size", "", size_text(variant->local_size));
  }
  return row_json(row);
}

Json total_json(const TimeChange& row, const SideCosts& side) {
  const Measure& sum = side.sum.*row.measure();
  if (side.subject == nullptr || !sum.known) return nullptr;
  const auto [least, most] = std::ranges::minmax(side.totals(row.measure()));
  return {{"mean_ns", nearest_integer(sum.total / static_cast<double>(side.runs.size()))},
          {"min_ns", nearest_integer(least)},
          {"max_ns", nearest_integer(most)},
          {"basis", row.by_host                       ? "host bound"
                    : side.sum.commands.is_estimate() ? "estimated"
                                                      : "measured"}};
}

Json change_json(const FindingChange& change) {
  constexpr const char* kKinds[] = {"appeared", "disappeared", "changed", "unchanged"};
  return {{"rule", change.rule},
          {"device", change.device},
          {"change", kKinds[static_cast<std::size_t>(change.kind)]},
          {"tested_in_both", change.tested_in_both},
          {"a", side_json(change.sides[0])},
          {"b", side_json(change.sides[1])}};
}

// With `apart`, a verdict by the host's windows has keys of its own.
Json shift_json(const TimeChange& row, const RunDiff& diff, bool apart) {
  const bool by_host = apart && row.by_host && row.change < Change::kNotComparable;
  const std::string change(change_name(row.change));
  Json json = row_json(
      ReportRow()
          .text("change", "", by_host ? std::string(change_name(Change::kNotComparable)) : change)
          .ratio("ratio", "", by_host ? std::nullopt : shown_ratio(row.estimate))
          .text(apart ? "host_change" : "", "", by_host ? change : "")
          .ratio(apart ? "host_ratio" : "", "",
                 by_host ? shown_ratio(row.estimate) : std::nullopt));
  const RatioEstimate open =
      row.change == Change::kUndecided ? row.estimate.value_or(RatioEstimate()) : RatioEstimate();
  json["detectable"] = or_null(open.detectable(diff.options.threshold));
  json["runs_needed"] = or_null(open.runs_to_decide(diff.options.threshold));
  json["by_quartile"] = row.by_quartile;
  return json;
}

Json change_json(const TimeChange& row, const RunDiff& diff) {
  const std::optional<CommandKind>& kind = row.subject.kind;
  Json json = {{"name", kind ? kind->label() : row.subject.region}};
  if (kind)
    json.update({{"command_type", command_type_name(kind->type)}, {"device", kind->device}});
  json.update(shift_json(row, diff, true));
  json.update({{"doubted", row.doubted},
               {"per_launch", row.per_launch},
               {"differences", differences(row, diff)},
               {"a", side_json(row.sides[0])},
               {"b", side_json(row.sides[1])}});
  for (const TimeChange& part : row.parts) json["rows"].push_back(change_json(part, diff));
  return json;
}

}  // namespace

std::string diff_json(const RunDiff& diff) {
  const auto& [a, b] = diff.sides;
  Json json = {{"schema", 1},
               {"a", side_json(a)},
               {"b", side_json(b)},
               {"threshold_percent", diff.options.threshold * 100},
               {"confidence", 1 - kComparisonRisk},
               {"summary", diff_summary(diff)},
               {"noise", noise_sentence(diff)},
               {"differences", differences(diff.totals[kWallTotal], diff)}};
  constexpr const char* kTotals[kRunTotals] = {"wall", "busy", "blocked", "build"};
  for (std::size_t i = 0; i < kRunTotals; ++i) {
    const TimeChange& row = diff.totals[i];
    Json& total = json["totals"][kTotals[i]] = shift_json(row, diff, false);
    total["a"] = total_json(row, row.sides[0]);
    total["b"] = total_json(row, row.sides[1]);
  }
  for (const char* list : {"devices", "findings", "times", "regions"}) json[list] = Json::array();
  for (const DevicePair& pair : diff.devices) {
    json["devices"].push_back({{"a", side_json(a, pair[0])}, {"b", side_json(b, pair[1])}});
  }
  for (const FindingChange& change : diff.findings) json["findings"].push_back(change_json(change));
  for (const TimeChange& row : diff.times) json["times"].push_back(change_json(row, diff));
  for (const TimeChange& row : diff.regions) json["regions"].push_back(change_json(row, diff));
  return json_text(json);
}

}  // namespace clwitness
