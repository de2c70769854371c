#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/base/text.h"
#include "tools/live/driver/handshake.h"
#include "tools/live/live.h"
#include "tools/render/render.h"
#include "tools/verdict/verdict_document.h"
#include "tools/verdict/verdict_json.h"

namespace clwitness::live {
namespace {

// Each of these tables has one row, or none when nothing was measured.
Listing latency_table(const ProbeReport& report) {
  if (report.round_trips.empty()) return {};
  Listing table = {.title = fmt::format("Launch latency, by each definition (medians of {})",
                                        counted(report.round_trips.count(), "empty kernel"))};
  ReportRow& row = table.add_row().count("launches", "", report.round_trips.count());
  row.time("round_trip_ns", "Enqueue call to end of wait", report.round_trips.median());
  for (std::size_t i = 0; i < kLatencyDefinitions.size(); ++i) {
    const Distribution& spans = report.latencies[i];
    row.time(kLatencyDefinitions[i].key, kLatencyDefinitions[i].name,
             spans.empty() ? std::nullopt : std::optional(spans.median()));
  }
  return table;
}

Listing launch_cost_table(const LaunchCost& launch) {
  if (launch.launches == 0) return {};
  const auto part = [&](Nanoseconds time) {
    return launch.split ? std::optional(time) : std::nullopt;
  };
  Listing table = {.title = "Launch cost inside a short kernel's END - START, by its own clock"};
  table.add_row()
      .text("clock", "Clock", launch.clock)
      .count("launches", "", launch.launches)
      .time("start_to_end_ns", "END - START", launch.duration)
      .time("cost_ns", "Launch cost", launch.cost)
      .time("start_to_first_instruction_ns", "Before its first instruction",
            part(launch.before_first_instruction))
      .time("last_instruction_to_end_ns", "After its last", part(launch.after_last_instruction));
  return table;
}

Json row_or_null(const Listing& table) {
  return table.rows.empty() ? Json() : row_json(table.rows[0]);
}

void describe_probe(const ProbeReport& report, const Experiment& experiment, Section& section,
                    Json& json) {
  const LiveDevice& device = experiment.device;
  section.tables = {latency_table(report), launch_cost_table(report.launch_cost)};
  json["launch_latency"] = row_or_null(section.tables[0]);
  json["launch_cost"] = row_or_null(section.tables[1]);
  json["handshakes"] = nullptr;
  Json& faults = json["scheduling_faults"] = Json::array();
  for (const SchedulingFault& fault : report.scheduling_faults) faults.push_back(fault.id);

  if (const Distribution& holds = report.holds; !holds.empty()) {
    const std::string_view memory = shared_memory_name(device.handshake.memory);
    json["handshakes"] = {
        {"memory", memory}, {"count", holds.count()}, {"longest_ns", holds.max()}};
    section.say(
        "handshakes",
        fmt::format("Durations were checked from below by {} of up to {}, through {}.",
                    counted(holds.count(), "handshake"), duration_text(holds.max()), memory));
  } else if (experiment.run.finished()) {
    section.say(
        "handshakes",
        "No handshake with a running kernel worked on this device, so a calibration timed "
        "known work instead. That can show that durations are too short, but not prove it.");
  }
  if (has_kernel_clock(device)) return;
  section.say("launch-cost",
              "Kernels can read no clock here, so the launch cost inside END - START is unknown.");
}

void describe_experiment(const Experiment& experiment, std::string_view verb, Section& section,
                         Json& json) {
  constexpr const char* kEndings[] = {"finished", "hung", "crashed", "failed"};
  const ChildRun& run = experiment.run;
  const Device& device = experiment.device.identity;
  const std::uint64_t commands = experiment.verdict.info.commands.enqueued();
  section.question = fmt::format("{} {} on {} ({}) in {}", verb, counted(commands, "command"),
                                 device.name, device.platform, duration_text(run.elapsed));
  section.tone = run.finished() ? Tone::kPlain : Tone::kBad;
  section.facts.count("device", "", experiment.place)
      .text("ending", "", kEndings[static_cast<int>(run.ending)])
      .text("trouble", "", valid_utf8(run.trouble))
      .path("trace", "Trace", run.trace.value_or("").string())
      .count("commands", "", commands)
      .time("elapsed_ns", "", run.elapsed);
  json = row_json(section.facts);
  if (!run.finished()) section.say("trouble", "The run " + run.trouble + ".");

  Json& omitted = json["omitted"] = Json::array();
  for (const auto& [reason, counts] : experiment.deviations.omitted) {
    std::vector<std::string> types;
    for (const auto& [type, count] : counts) {
      omitted.push_back(
          {{"command_type", command_type_name(type)}, {"count", count}, {"reason", reason}});
      types.push_back(fmt::format("{} ({})", short_type_name(type), grouped(count)));
    }
    section.say("omitted", fmt::format("Not run, because {}: {}.", reason, listed(types)));
  }
  json["changes"] = experiment.deviations.changes;
  for (const std::string& change : experiment.deviations.changes) section.say("change", change);
}

void describe_recurrences(const Replayed& replayed, Section& section, Json& json) {
  // By Recurrence::Status.
  constexpr std::tuple<const char*, const char*, Tone> kStatuses[] = {
      {"not-tested", "not tested", Tone::kWarn},
      {"gone", "gone", Tone::kGood},
      {"came-back", "came back", Tone::kBad}};
  constexpr std::size_t kMostTypesNamed = 3;
  section.question = "Findings of the recorded trace";
  if (replayed.findings.empty()) section.say("recorded", "It had none against the driver.");
  json = {{"commands", replayed.commands}, {"findings", Json::array()}};
  Listing& table = section.tables.emplace_back();
  for (const auto& [finding, status] : replayed.findings) {
    const auto [key, words, tone] = kStatuses[static_cast<int>(status)];
    Json& entry = json["findings"].emplace_back(finding_json(finding));
    entry.erase("device");  // which counts the devices of another verdict
    entry["status"] = key;
    std::vector<std::string> types;
    std::ranges::transform(finding.command_types, std::back_inserter(types), short_type_name);
    const bool many = types.size() > kMostTypesNamed;
    ReportRow& row =
        table.add_row().text("", "Now", words).tone(tone).text("", "Rule", finding.rule);
    row.text("", "On", many ? counted(types.size(), "command type") : listed(types));
  }
}

void describe_reproducer(const Reproducer& made, Section& section, Json& json) {
  if (!made.obstacle.empty()) {
    section.say("reproducer", "No reproducer was written, since " + made.obstacle + ".",
                Prominence::kHeadline);
  }
  if (made.source.empty()) return;
  section.question =
      fmt::format("Reproducer for {}: {}, which showed it in {} of {}", made.rule,
                  counted(made.commands, "command"), made.shown, counted(made.runs, "run"));
  json = row_json(section.facts.path("source", "Program", made.source.string())
                      .path("report", "Report", report_path(made.source).string())
                      .text("rule", "", made.rule)
                      .count("commands", "", made.commands)
                      .count("shown", "", made.shown)
                      .count("runs", "", made.runs));
}

}  // namespace

std::string live_output(const LiveResult& result, bool as_json, const Palette& paint) {
  Document document = verdict_document(result.verdict, Detail::kFull);
  document.leads.clear();  // They are about the program, which is not the user's.
  Json json = verdict_json(result.verdict);
  for (std::size_t i = 0; i < result.experiments.size(); ++i) {
    const Experiment& experiment = result.experiments[i];
    Section& section = document.sections.emplace_back();
    Json& run = json["runs"].emplace_back();
    describe_experiment(experiment, result.replayed ? "Replayed" : "Probed with", section, run);
    if (!result.replayed) describe_probe(result.probed[i], experiment, section, run);
  }
  if (result.replayed) {
    describe_recurrences(*result.replayed, document.sections.emplace_back(), json["recorded"]);
  }
  describe_reproducer(result.reproducer, document.sections.emplace_back(), json["reproducer"]);
  return as_json ? json_text(json) : document_text(document, 0, paint);
}

}  // namespace clwitness::live
