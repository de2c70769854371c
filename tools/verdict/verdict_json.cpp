#include "tools/verdict/verdict_json.h"

#include <nlohmann/json.hpp>

#include "tools/base/distribution.h"
#include "tools/findings/witness.h"
#include "tools/verdict/durations_text.h"

namespace clwitness {
namespace {

Json counts_json(const CommandCounts& counts) {
  return {{"enqueued", counts.enqueued()}, {"timed", counts.timed},     {"untimed", counts.untimed},
          {"failed", counts.failed},       {"pending", counts.pending}, {"lost", counts.lost}};
}

Json stamp_json(const WitnessStamp& stamp, std::uint64_t origin) {
  constexpr const char* kStates[] = {"absent", "value", "failed", "unwritten"};
  const auto raw = [&](HostTime time) {
    return is_known(time) ? Json((stamp.command || stamp.type == 0 ? origin : 0) + time) : Json();
  };
  const bool of_command = stamp.command || stamp.type != 0;
  const Reading& reading = stamp.reading;
  return {{"command", or_null(stamp.command)},
          {"command_type", of_command ? Json(command_type_name(stamp.type)) : Json()},
          {"name", stamp.name},
          {"thread", stamp.thread},
          {"counter", of_command ? counter_name(stamp.counter) : "TIMER"},
          {"state", kStates[static_cast<std::size_t>(reading.state)]},
          {"value", reading.has_value() ? Json(reading.value) : Json()},
          {"error", reading.error},
          {"host_earliest", raw(stamp.earliest)},
          {"host_latest", raw(stamp.latest)},
          {"into_run_ns", is_known(stamp.earliest) ? Json(stamp.earliest) : Json()}};
}

Json witness_json(const Witness& witness) {
  Json stamps = Json::array();
  for (const WitnessStamp& stamp : witness.stamps) {
    stamps.push_back(stamp_json(stamp, witness.host_origin));
  }
  Json json = {{"argument", witness.argument},
               {"stamps", stamps},
               {"device_ns", or_null(witness.device_ns)},
               {"host_min_ns", or_null(witness.host_min_ns)},
               {"host_max_ns", or_null(witness.host_max_ns)},
               {"file", witness.file}};
  if (witness.contradiction) json.update(terms_json(*witness.contradiction));
  return json;
}

Json clock_json(const ClockDescription& clock) {
  const auto drift = [&](double rate) { return (clock.scale / rate - 1) * 1e6; };
  Json json = {{"ns_per_count", nullptr}, {"drift_ppm", nullptr}};
  if (clock.rate) {
    json["ns_per_count"] = {{"low", clock.rate->low}, {"high", clock.rate->high}};
    json["drift_ppm"] = {{"low", drift(clock.rate->high)}, {"high", drift(clock.rate->low)}};
  }
  json["scale"] = clock.scale;
  json["alignment_error_ns"] = or_null(clock.alignment_error);
  json["step_ns"] = or_null(clock.tick);
  json["follows"] = clock.follows.empty() ? Json() : Json(clock.follows);
  json["follows_exactly"] = clock.follows_exactly;
  return json;
}

Json other_clocks_json(const DeviceVerdict& judged) {
  Json clocks = Json::array();
  for (const ClockDescription& clock : judged.other_clocks) {
    Json& json = clocks.emplace_back(clock_json(clock));
    for (const CommandType type : clock.types) {
      json["command_types"].push_back(command_type_name(type));
    }
    for (const Counter counter : kAllCounters) {
      if (has(clock.counters, counter)) json["counters"].push_back(counter_name(counter));
    }
  }
  return clocks;
}

Json trust_json(const TrustTable& trust) {
  constexpr const char* kStates[] = {"unknown", "good", "suspect", "bad"};
  Json table = Json::object();
  for (const auto& [type, row] : trust) {
    for (const Counter counter : kAllCounters) {
      const Trust& cell = row[counter];
      table[command_type_name(type)][std::string(counter_name(counter))] = {
          {"state", kStates[static_cast<std::size_t>(cell.state)]},
          {"checked", cell.checked},
          {"wrong", cell.wrong},
          {"margin_ns", cell.state == Trust::State::kGood ? Json(cell.margin_ns) : Json()},
          {"rule", cell.rule.empty() ? Json() : Json(cell.rule)}};
    }
  }
  return table;
}

Json nanoseconds(std::optional<double> time) {
  return time ? Json(nearest_integer(*time)) : Json();
}

Json calibration_json(const Calibration& known) {
  const auto cost = [&](double time) { return known.has_costs() ? nanoseconds(time) : Json(); };
  std::set<std::string> right;
  for (const auto& [type, in_order] : known.right) right.insert(command_type_name(type));
  return {{"timing_cost_ns", cost(known.timing_cost)},
          {"launch_cost_ns", cost(known.launch_cost)},
          {"error_ns", cost(known.cost_error)},
          {"right", right},
          {"message", calibration_text(known)}};
}

Json device_json(const DeviceVerdict& judged) {
  const Device& device = judged.device;
  return {{"name", device.name},
          {"platform", device.platform},
          {"driver", device.driver},
          {"verdict", verdict_name(judged.verdict)},
          {"api", api_name(device.api)},
          {"backend", device.backend.empty() ? Json() : Json(device.backend)},
          {"beneath", or_null(judged.beneath)},
          {"vendor", device.vendor},
          {"version", device.version},
          {"platform_version", device.platform_version},
          {"resolution_ns", or_null(device.resolution)},
          {"profiling_asked", judged.profiling_asked},
          {"profiling_forced", judged.profiling_forced},
          {"commands", counts_json(judged.commands)},
          {"clock", clock_json(judged.clock)},
          {"other_clocks", other_clocks_json(judged)},
          {"calibration", judged.calibration ? calibration_json(*judged.calibration) : Json()},
          {"trust", trust_json(judged.trust)},
          {"notes", judged.notes}};
}

Json bounds_json(const Total& total) {
  return {{"count", total.count},
          {"state", state_name(total.state())},
          {"total_ns", nanoseconds(total.time())},
          {"at_most_ns", nanoseconds(total.at_most())},
          {"excess", or_null(total.excess())}};
}

Json duration_json(const DurationRow& row) {
  const Total& total = row.total.all;
  Json json = {{"device", row.kind.device},
               {"command_type", command_type_name(row.kind.type)},
               {"name", row.kind.name}};
  json.update(bounds_json(total));
  json.update(
      {{"at_least_ns", total.at_least > 0 ? nanoseconds(total.at_least) : Json()},
       {"net_total_ns", nanoseconds(total.net())},
       {"net_error_ns", total.net() ? nanoseconds(total.net_error()) : Json()},
       {"estimate_error_ns", total.is_estimate() ? nanoseconds(total.estimate_error()) : Json()},
       {"timed", total.timed},
       {"unfinished", total.unfinished},
       {"total_from", total.is_bound()     ? "host-bound"
                      : total.isolated > 0 ? "host"
                                           : "driver"},
       {"host_error_ns", total.isolated > 0 ? nanoseconds(total.error) : Json()},
       {"driver_total_ns", total.unreported < total.count ? nanoseconds(total.reported) : Json()},
       {"warm", bounds_json(row.total.warm)},
       {"group", row.group_size > 0 ? bounds_json(row.group) : Json()},
       {"rule", total.rule.empty() ? Json() : Json(total.rule)},
       {"reason", state_reason(row)},
       {"read", row.reads.commands},
       {"read_state", state_name(row.reads.state())},
       {"read_total_ns", nanoseconds(row.reads.given.all.time())},
       {"read_excess", or_null(row.reads.given.all.excess())},
       {"repaired", row.reads.repaired}});
  return json;
}

std::string_view origin_name(Origin origin) {
  constexpr std::string_view kNames[] = {"driver", "runtime", "driver-or-runtime", "program"};
  return kNames[static_cast<std::size_t>(origin)];
}

}  // namespace

Json finding_json(const Finding& finding) {
  Json types = Json::array();
  for (const CommandType type : finding.command_types) types.push_back(command_type_name(type));
  Json counters = Json::array();
  for (const Counter counter : finding.counters) counters.push_back(counter_name(counter));
  return {{"rule", finding.rule},
          {"level", level_name(finding.level)},
          {"device", finding.device},
          {"count", finding.count},
          {"command_types", types},
          {"counters", counters},
          {"message", finding.message},
          {"remedy", finding.remedy},
          {"factor", or_null(finding.factor)},
          {"factor_name", finding.factor_name.empty() ? Json() : Json(finding.factor_name)},
          {"affects_durations", finding.affects_durations},
          {"ignored", finding.ignored},
          {"witness", witness_json(finding.witness)}};
}

Json verdict_json(const RunVerdict& run) {
  Json devices = Json::array();
  for (const DeviceVerdict& device : run.devices) devices.push_back(device_json(device));
  Json findings = Json::array();
  for (const Finding& finding : run.findings) {
    findings.emplace_back(finding_json(finding))["origin"] = origin_name(origin_of(finding, run));
  }
  Json durations = Json::array();
  for (const DurationRow& row : run.durations) durations.push_back(duration_json(row));
  const ProgramReadings& readings = run.program_readings;
  return {
      {"schema", 1},
      {"verdict", verdict_name(run.verdict)},
      {"program_readings", {{"state", state_name(readings.state)}, {"message", readings.message}}},
      {"commands", counts_json(run.commands)},
      {"devices", devices},
      {"findings", findings},
      {"durations", durations},
      {"files", run.files},
      {"programs", run.programs},
      {"complete", run.complete},
      {"live", run.live},
      {"damaged", run.damaged},
      {"sample", run.sample},
      {"serialized", run.serialized},
      {"repaired", run.repaired},
      {"other_layers", run.other_layers},
      {"notes", run.notes}};
}

}  // namespace clwitness
