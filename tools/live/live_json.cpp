#include <nlohmann/json.hpp>

#include "tools/base/text.h"
#include "tools/live/driver/handshake.h"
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

Json latency_json(const ProbeFigures& figures) {
  if (figures.round_trips.empty()) return nullptr;
  Json json = {{"launches", figures.round_trips.count()},
               {"round_trip_ns", figures.round_trips.median()}};
  for (std::size_t i = 0; i < kLatencyDefinitions.size(); ++i) {
    const Distribution& spans = figures.latencies[i];
    json[kLatencyDefinitions[i].key] = spans.empty() ? Json() : Json(spans.median());
  }
  return json;
}

Json launch_cost_json(const LaunchCost& launch) {
  if (launch.launches == 0) return nullptr;
  const auto part = [&](Nanoseconds time) { return launch.split ? Json(time) : Json(); };
  return {{"clock", launch.clock},
          {"launches", launch.launches},
          {"start_to_end_ns", launch.duration},
          {"cost_ns", launch.cost},
          {"start_to_first_instruction_ns", part(launch.before_first_instruction)},
          {"last_instruction_to_end_ns", part(launch.after_last_instruction)}};
}

Json handshakes_json(const Distribution& holds, const LiveDevice& device) {
  if (holds.empty()) return nullptr;
  return {{"memory", shared_memory(device.handshake).name},
          {"count", holds.count()},
          {"longest_ns", holds.max()}};
}

Json probe_json(const ProbeReport& report, const LiveDevice& device) {
  Json faults = Json::array();
  for (const SchedulingTest* test : report.scheduling_faults) faults.push_back(test->id);
  return {{"launch_latency", latency_json(report.figures)},
          {"launch_cost", launch_cost_json(report.launch_cost)},
          {"handshakes", handshakes_json(report.figures.holds, device)},
          {"scheduling_faults", std::move(faults)}};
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
  if (!result.replayed) json.update(probe_json(result.probed[index], experiment.device));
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
