#include <nlohmann/json.hpp>

#include "tools/base/text.h"
#include "tools/live/live_output.h"
#include "tools/verdict/verdict_json.h"

namespace clwitness::live {
namespace {

Json omitted_json(const Deviations& deviations) {
  Json list = Json::array();
  for (const auto& [key, count] : deviations.omitted) {
    list.push_back(
        {{"command_type", command_type_name(key.second)}, {"count", count}, {"reason", key.first}});
  }
  return list;
}

Json latency_json(const std::optional<LaunchLatency>& latency) {
  if (!latency) return nullptr;
  return {
      {"launches", latency->launches},
      {"round_trip_ns", latency->round_trip},
      {"queued_to_start_ns", latency->queued_to_start ? Json(*latency->queued_to_start) : Json()}};
}

Json experiment_json(const LiveResult& result, std::size_t index) {
  constexpr const char* kEndings[] = {"finished", "hung", "crashed", "failed"};
  const Experiment& experiment = result.experiments[index];
  const Run& run = experiment.run;
  Json json = {{"device", result.verdict.devices[index]},
               {"ending", kEndings[static_cast<int>(run.ending)]},
               {"trouble", run.finished() ? Json() : Json(valid_utf8(run.trouble))},
               {"trace", run.trace ? Json(valid_utf8(run.trace->string())) : Json()},
               {"commands", experiment.verdict.info.commands.enqueued()},
               {"elapsed_ns", run.elapsed},
               {"omitted", omitted_json(experiment.deviations)},
               {"changes", experiment.deviations.changes}};
  if (index < result.latencies.size())
    json["launch_latency"] = latency_json(result.latencies[index]);
  return json;
}

Json recorded_json(const Replayed& replayed) {
  constexpr const char* kStatuses[] = {"not-tested", "gone", "came-back"};
  Json findings = Json::array();
  for (const auto& [finding, status] : replayed.findings) {
    Json json = finding_json(finding);
    // It counts the devices of another verdict.
    json.erase("device");
    json["status"] = kStatuses[static_cast<int>(status)];
    findings.push_back(std::move(json));
  }
  return {{"commands", replayed.commands}, {"findings", std::move(findings)}};
}

Json reproducer_json(const std::optional<Reproducer>& made) {
  if (!made) return nullptr;
  return {{"source", valid_utf8(made->source.string())},
          {"report", valid_utf8(made->report.string())},
          {"rule", made->rule},
          {"commands", made->commands},
          {"shown", made->shown},
          {"runs", made->runs}};
}

}  // namespace

std::string live_json(const LiveResult& result) {
  Json json = verdict_json(result.verdict.run);
  Json& runs = json["runs"] = Json::array();
  for (std::size_t i = 0; i < result.experiments.size(); ++i) {
    runs.push_back(experiment_json(result, i));
  }
  if (result.replayed) json["recorded"] = recorded_json(*result.replayed);
  json["reproducer"] = reproducer_json(result.reproducer.made);
  return json_text(json);
}

}  // namespace clwitness::live
