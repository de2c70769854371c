#include "tools/verdict/verdict_document.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/findings/device_text.h"
#include "tools/render/render.h"
#include "tools/render/table_text.h"
#include "tools/verdict/durations_text.h"
#include "tools/verdict/total_fields.h"

namespace clwitness {
namespace {

std::string counts_text(const CommandCounts& counts) {
  std::string text =
      fmt::format("{} enqueued: {} timed", grouped(counts.enqueued()), grouped(counts.timed));
  for (const auto& [count, name] :
       {std::pair(counts.untimed, "untimed"), std::pair(counts.failed, "failed"),
        std::pair(counts.pending, "pending"), std::pair(counts.lost, "lost")}) {
    if (count > 0) text += fmt::format(", {} {}", grouped(count), name);
  }
  return text;
}

std::string_view profiling_text(const DeviceVerdict& device) {
  if (device.profiling_asked && device.profiling_forced) {
    return "the program asked for it on some queues; clwitness turned it on for the rest";
  }
  if (device.profiling_asked) return "the program asked for it";
  if (device.profiling_forced) return "the program did not ask for it; clwitness turned it on";
  return "the program did not ask for it, and it was never on";
}

Listing stamps_table(const Witness& witness) {
  Listing table;
  const auto time_text = [](HostTime time) { return is_known(time) ? std::to_string(time) : "?"; };
  for (const WitnessStamp& stamp : witness.stamps) {
    const std::string type = short_type_name(stamp.type);
    table.add_row()
        .text("", "command",
              stamp.command     ? fmt::format("{} {} {}", *stamp.command, type, stamp.name)
              : stamp.type != 0 ? "calibration " + type
                                : "clGetDeviceAndHostTimer")
        .text("", "thread", stamp.thread != 0 ? std::to_string(stamp.thread) : "")
        .text("", "counter",
              stamp.command || stamp.type != 0 ? std::string(counter_name(stamp.counter)) : "")
        .text("", "driver's value", reading_text(stamp.reading))
        .text("", "host window, ns into the run",
              time_text(stamp.earliest) + " to " + time_text(stamp.latest));
  }
  return table;
}

Listing durations_table(const RunVerdict& run, std::size_t device) {
  constexpr std::size_t kShownRows = 20;
  Listing table;
  std::uint64_t left_out = 0;
  for (const DurationRow& row : run.durations) {
    if (row.kind.device != device || class_of(row.kind.type) == CommandClass::kSync) continue;
    if (table.rows.size() == kShownRows) {
      ++left_out;
      continue;
    }
    const Total& total = row.total.all;
    table.add_row()
        .name("", "Durations", row.kind.label())
        .count("", "count", total.count)
        .time("", "total", total.time(), mark_of(total))
        .time("", "at most", total.at_most())
        .text("", "state", fmt::format("{}: {}", state_name(total.state()), state_reason(row)))
        .tone(tone_of(total.state()));
  }
  if (left_out > 0)
    table.note = "--format json lists " + counted(left_out, "shorter row") + " too.";
  return table;
}

Listing trust_table(const TrustTable& trust) {
  using enum Trust::State;
  Listing table;
  for (const auto& [type, cells] : trust) {
    ReportRow& row = table.add_row().text("", "Largest possible error", short_type_name(type));
    for (const Counter counter : kAllCounters) {
      const auto& [state, checked, wrong, margin, rule] = cells[counter];
      const std::string share = wrong < checked ? fmt::format(" {}/{}", wrong, checked) : "";
      row.text("", counter_name(counter),
               state == kNoEvidence ? "unknown"
               : state == kGood     ? duration_text(margin)
                                    : (state == kBad ? "WRONG" : "suspect") + share)
          .tone(state == kBad       ? Tone::kBad
                : state == kSuspect ? Tone::kWarn
                                    : Tone::kPlain)
          .note(rule);
    }
  }
  return table;
}

// Only a SYCL device leaves a choice.
std::string origin_text(const Finding& finding, const RunVerdict& run) {
  const Device& device = run.devices[finding.device].device;
  if (device.api == Api::kOpenCl) return "";
  switch (origin_of(finding, run)) {
    case Origin::kDriver:
      return "The fault is the driver's: the OpenCL device beneath shows it too.";
    case Origin::kRuntime:
      return "The fault is the SYCL runtime's: the OpenCL device beneath does not show it.";
    case Origin::kDriverOrRuntime:
      return fmt::format("The fault is the SYCL runtime's or its {} driver's.",
                         printable(device.backend));
    case Origin::kProgram:
      break;
  }
  return "";
}

Section finding_section(const Finding& finding, const RunVerdict& run) {
  constexpr Tone kTones[] = {Tone::kPlain, Tone::kWarn, Tone::kBad};
  Section section{.question = fmt::format("{}: {}{}", level_name(finding.level), finding.rule,
                                          finding.ignored ? " (ignored)" : ""),
                  .tone = kTones[static_cast<std::size_t>(finding.level)]};
  for (const std::string& text : {finding.message, finding.witness.argument,
                                  origin_text(finding, run), "What to do: " + finding.remedy}) {
    if (!text.empty()) section.answers.push_back({"finding", text});
  }
  if (finding.level == Level::kAdvice) return section;
  section.tables = {stamps_table(finding.witness)};
  if (run.files > 1) section.tables[0].note = "In " + finding.witness.file;
  return section;
}

std::string device_name(const Device& device) {
  const std::string name = device.name.empty() ? "Unnamed device" : printable(device.name);
  return device.api == Api::kSycl ? name + " (SYCL)" : name;
}

Section device_section(const RunVerdict& run, std::size_t index, Detail detail) {
  const DeviceVerdict& judged = run.devices[index];
  const Device& device = judged.device;
  const bool excused = judged.verdict == Verdict::kClean &&
                       std::ranges::any_of(run.findings, [&](const Finding& finding) {
                         return finding.device == index && is_ignored_fault(finding);
                       });
  Section section{
      .question = fmt::format("{}: {}{}", device_name(device), verdict_name(judged.verdict),
                              excused ? " (ignored findings not counted)" : ""),
      .tone = tone_of(judged.verdict)};
  const auto state = [&](std::string_view heading, std::string_view text) {
    section.facts.text("", heading, std::string(text));
  };
  // An imported table says nothing of these.
  if (!device.platform.empty()) {
    state("Platform", device.platform);
    state("Driver", device.driver + " (" + device.version + ")");
    if (judged.commands.enqueued() > 0) state("Profiling", profiling_text(judged));
  }
  state("Commands", counts_text(judged.commands));
  if (detail == Detail::kFull && !judged.clock.anchors.empty()) {
    state("Clock", clock_text(judged.clock));
    for (const ClockDescription& other : judged.other_clocks)
      state("Clock", other_clock_text(other));
  }
  if (detail == Detail::kFull && judged.calibration)
    state("Tested", calibration_text(*judged.calibration));
  for (const std::string& note : judged.notes) state("Note", note);
  return section;
}

std::string summary_text(const RunVerdict& run) {
  const auto count = [&](Level level) {
    return std::ranges::count_if(run.findings,
                                 [&](const Finding& f) { return f.level == level && !f.ignored; });
  };
  switch (run.verdict) {
    case Verdict::kFaulty:
      return counted(count(Level::kProven), "proven finding") + " against the driver's counters.";
    case Verdict::kSuspect:
      return counted(count(Level::kSuspect), "finding") + " with strong evidence, but no proof.";
    case Verdict::kInconclusive:
      return run.damaged ? "Nothing is wrong in what could be read, but the trace is damaged."
                         : "No fault was found, but there is too little evidence to rule one out.";
    case Verdict::kClean:
      break;
  }
  if (std::ranges::any_of(run.findings, is_ignored_fault)) {
    return "No fault was found besides those ignored.";
  }
  return "No counter contradicts the host's clock.";
}

std::string verdict_line(const RunVerdict& run, const Palette& paint) {
  return fmt::format("Verdict: {}. {}",
                     toned(std::string(verdict_name(run.verdict)), tone_of(run.verdict), paint),
                     summary_text(run));
}

std::vector<std::string> run_notes(const RunVerdict& run) {
  std::vector<std::string> notes = run.notes;
  if (!run.other_layers.empty()) {
    notes.push_back(
        fmt::format("Other OpenCL layers were set up, and may have changed counters: {}.",
                    listed(run.other_layers)));
  }
  return notes;
}

// One line each for the verdict, the advice and the notes.
std::string clean_run_text(const RunVerdict& run, const Palette& paint) {
  std::vector<std::string> names;
  for (const DeviceVerdict& judged : run.devices) {
    if (judged.commands.enqueued() > 0) names.push_back(device_name(judged.device));
  }
  std::string text = fmt::format("{} {} on {}.\n", verdict_line(run, paint),
                                 counted(run.commands.enqueued(), "command"), listed(names));
  std::string advice;
  for (const Finding& finding : run.findings) {
    if (finding.spoils_readings) continue;  // it leads the answer
    advice += fmt::format(" {} {} ({})", finding.message, finding.witness.argument, finding.rule);
  }
  if (!advice.empty()) text += paint(Style::kCyan, "Advice:") + advice + "\n";
  std::string notes;
  for (const std::string& note : run_notes(run)) notes += " " + printable(note);
  return notes.empty() ? text : text + "Note:" + notes + "\n";
}

bool is_short(const RunVerdict& run, Detail detail) {
  return detail == Detail::kBrief && run.verdict == Verdict::kClean &&
         std::ranges::none_of(run.findings, is_ignored_fault);
}

}  // namespace

std::string reading_text(const Reading& reading) {
  switch (reading.state) {
    case Reading::State::kValue:
      return std::to_string(reading.value);
    case Reading::State::kFailed:
      return fmt::format("error {}", reading.error);
    case Reading::State::kUnwritten:
      return "CL_SUCCESS, unwritten";
    default:
      return "not read";
  }
}

Tone tone_of(Verdict verdict) {
  return verdict == Verdict::kClean    ? Tone::kGood
         : verdict == Verdict::kFaulty ? Tone::kBad
                                       : Tone::kWarn;
}

Document verdict_document(const RunVerdict& run, Detail detail) {
  const auto& [state, message] = run.program_readings;
  Document document{.leads = {{"Your numbers", std::string(state_name(state)), message}},
                    .notes = run_notes(run)};
  std::vector<Section>& sections = document.sections;
  for (std::size_t index = 0; index < run.devices.size(); ++index) {
    sections.push_back(device_section(run, index, detail));
    for (const Finding& finding : run.findings) {
      if (finding.device == index) sections.push_back(finding_section(finding, run));
    }
    if (detail == Detail::kBrief) continue;
    sections.push_back(
        {.tables = {durations_table(run, index), trust_table(run.devices[index].trust)}});
  }
  Section& last = sections.emplace_back();
  if (run.files > 1 || run.devices.size() != 1 ||
      run.commands.enqueued() != run.devices[0].commands.enqueued()) {
    last.say(
        "counts",
        fmt::format("In all, {} and {}.", counted(run.files, "trace"), counts_text(run.commands)),
        Prominence::kHeadline);
  }
  last.say("verdict", fmt::format("Verdict: {}. {}", verdict_name(run.verdict), summary_text(run)),
           Prominence::kHeadline);
  return document;
}

std::string driver_text(const RunVerdict& run, Detail detail, const Palette& paint) {
  if (is_short(run, detail)) return clean_run_text(run, paint);
  Document document = verdict_document(run, detail);
  document.leads.clear();
  return document_text(document, 0, paint);
}

std::string verdict_text(const RunVerdict& run, Detail detail, const Palette& paint) {
  if (!is_short(run, detail)) return document_text(verdict_document(run, detail), 0, paint);
  // Left unbroken, with one line for each thing that it says.
  return paint(Style::kBold, run.program_readings.message) + "\n" + clean_run_text(run, paint);
}

}  // namespace clwitness
