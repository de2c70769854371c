#include <nlohmann/json.hpp>

#include "tools/base/text.h"
#include "tools/diff/diff_output.h"
#include "tools/model/shape_text.h"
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

Json nanoseconds(std::optional<double> time) {
  return time ? Json(nearest_integer(*time)) : Json();
}

Json side_json(const SideCosts& side) {
  if (side.subject == nullptr) return nullptr;
  const Total& total = side.sum.commands;
  const bool believed = side.sum.time.known && total.timed > 0;
  const auto quantile = [&](double fraction) {
    return believed ? Json(side.details->each.quantile(fraction)) : Json();
  };
  const char* basis = total.isolated > 0    ? "isolated"
                      : total.corrected > 0 ? "corrected"
                                            : "measured";
  Json json = {{"count", total.count},
               {"state", state_name(total.state())},
               {"basis", believed ? Json(basis) : Json()},
               {"p25_ns", quantile(0.25)},
               {"median_ns", quantile(0.5)},
               {"p75_ns", quantile(0.75)},
               {"total_ns", nanoseconds(side.typical_total(&Cost::time))},
               {"host_total_ns", nanoseconds(side.typical_total(&Cost::host))},
               {"finding", text_or_null(total.rule)}};
  if (const std::optional<Variant>& variant = side.subject->variant) {
    json["program_hash"] = text_or_null(hash_text(variant->program));
    json["global_size"] = text_or_null(size_text(variant->global_size));
    json["local_size"] = text_or_null(size_text(variant->local_size));
  }
  return json;
}

Json total_json(const TimeChange& row, const SideCosts& side) {
  const Measure& sum = side.sum.*row.measure();
  if (side.subject == nullptr || !sum.known) return nullptr;
  const auto [least, most] = std::ranges::minmax(side.totals(row.measure()));
  return {{"mean_ns", nanoseconds(sum.total / static_cast<double>(side.runs.size()))},
          {"min_ns", nanoseconds(least)},
          {"max_ns", nanoseconds(most)},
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

// The verdict on a row, or with `shown` false its absence.
Json shift_json(const TimeChange& row, const RunDiff& diff, const std::string& prefix, bool shown) {
  const RatioEstimate* estimate = shown && row.estimate ? &*row.estimate : nullptr;
  const bool bounded = estimate != nullptr && estimate->bounded();
  Json json = {{prefix + "change", shown ? Json(change_name(row.change)) : Json()},
               {prefix + "ratio", estimate != nullptr ? Json(estimate->ratio) : Json()},
               {prefix + "ratio_low", bounded ? Json(estimate->low) : Json()},
               {prefix + "ratio_high", bounded ? Json(estimate->high) : Json()}};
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
  const bool by_host = row.by_host && row.change < Change::kNotComparable;
  json.update(shift_json(row, diff, "", !by_host));
  json.update(shift_json(row, diff, "host_", by_host));
  if (by_host) json["change"] = change_name(Change::kNotComparable);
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
    Json& total = json["totals"][kTotals[i]] = shift_json(row, diff, "", true);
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
