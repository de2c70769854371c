#include "tools/verdict/verdict_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/findings/device_text.h"
#include "tools/verdict/durations_text.h"
#include "tools/verdict/trust_text.h"

namespace clwitness {
namespace {

Style verdict_style(Verdict verdict) {
  constexpr Style kStyles[] = {Style::kGreen, Style::kCyan, Style::kYellow, Style::kRed};
  return kStyles[static_cast<std::size_t>(verdict)];
}

// "  Label      text", with the text wrapped beside the label.
std::string labelled(std::string_view label, std::string_view text) {
  constexpr std::size_t kTextColumn = 13;
  return wrapped(printable(text), kTextColumn).replace(2, label.size(), label);
}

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

std::string stamps_text(const Witness& witness, const Palette& paint) {
  if (witness.stamps.empty()) return "";
  std::vector<std::vector<std::string>> rows = {
      {"command", "thread", "counter", "driver's value", "host window, ns into the run"}};
  for (std::string& heading : rows[0]) heading = paint(Style::kDim, heading);
  const auto time_text = [](HostTime time) { return is_known(time) ? std::to_string(time) : "?"; };
  for (const WitnessStamp& stamp : witness.stamps) {
    const std::string command =
        stamp.command     ? fmt::format("{} {} {}", *stamp.command, short_type_name(stamp.type),
                                        printable(stamp.name))
        : stamp.type != 0 ? "calibration " + short_type_name(stamp.type)
                          : "clGetDeviceAndHostTimer";
    rows.push_back(
        {command, stamp.thread != 0 ? std::to_string(stamp.thread) : "-",
         stamp.command || stamp.type != 0 ? std::string(counter_name(stamp.counter)) : "-",
         reading_text(stamp.reading),
         time_text(stamp.earliest) + " to " + time_text(stamp.latest)});
  }
  return columns(rows, "lrlrl", 6);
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

std::string finding_text(const Finding& finding, const RunVerdict& run, const Palette& paint) {
  constexpr Style kStyles[] = {Style::kCyan, Style::kYellow, Style::kRed};
  std::string text = fmt::format(
      "\n  {}: {}{}\n",
      paint(kStyles[static_cast<std::size_t>(finding.level)], level_name(finding.level)),
      paint(Style::kBold, finding.rule), finding.ignored ? " (ignored)" : "");
  text += wrapped(finding.message, 4) + wrapped(finding.witness.argument, 4);
  if (finding.level != Level::kAdvice) {
    text += stamps_text(finding.witness, paint);
    if (run.files > 1) text += "      in " + printable(finding.witness.file) + "\n";
  }
  return text + wrapped(origin_text(finding, run), 4) + wrapped("What to do: " + finding.remedy, 4);
}

std::string device_name(const Device& device) {
  const std::string name = device.name.empty() ? "Unnamed device" : printable(device.name);
  return device.api == Api::kSycl ? name + " (SYCL)" : name;
}

std::string device_text(const RunVerdict& run, std::size_t index, Detail detail,
                        const Palette& paint) {
  const DeviceVerdict& judged = run.devices[index];
  const Device& device = judged.device;
  const bool excused = judged.verdict == Verdict::kClean &&
                       std::ranges::any_of(run.findings, [&](const Finding& finding) {
                         return finding.device == index && is_ignored_fault(finding);
                       });
  std::string text = fmt::format("{}: {}{}\n", paint(Style::kBold, device_name(device)),
                                 paint(verdict_style(judged.verdict), verdict_name(judged.verdict)),
                                 excused ? " (ignored findings not counted)" : "");
  // An imported table says nothing of these.
  if (!device.platform.empty()) {
    text += labelled("Platform", device.platform) +
            labelled("Driver", device.driver + " (" + device.version + ")");
    if (judged.commands.enqueued() > 0) text += labelled("Profiling", profiling_text(judged));
  }
  text += labelled("Commands", counts_text(judged.commands));
  if (detail == Detail::kFull && !judged.clock.anchors.empty()) {
    text += labelled("Clock", clock_text(judged.clock));
    for (const ClockDescription& other : judged.other_clocks) {
      text += labelled("Clock", other_clock_text(other));
    }
  }
  if (detail == Detail::kFull && judged.calibration)
    text += labelled("Tested", calibration_text(*judged.calibration));
  for (const std::string& note : judged.notes) text += labelled("Note", note);
  for (const Finding& finding : run.findings) {
    if (finding.device == index) text += finding_text(finding, run, paint);
  }
  if (detail == Detail::kFull) {
    for (const std::string& table :
         {durations_table(run, index, paint), trust_table(judged.trust, paint)}) {
      if (!table.empty()) text += "\n" + table;
    }
  }
  return text + "\n";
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
                     paint(verdict_style(run.verdict), verdict_name(run.verdict)),
                     summary_text(run));
}

std::vector<std::string> run_notes(const RunVerdict& run) {
  std::vector<std::string> notes = run.notes;
  if (!run.other_layers.empty()) {
    notes.push_back(
        fmt::format("Other OpenCL layers were loaded, and may have changed counters: {}.",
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

std::string program_text(const RunVerdict& run, const Palette& paint) {
  std::string text = wrapped(run.program_readings.message, 0);
  if (text.empty()) return text;
  text.pop_back();
  return paint(Style::kBold, text) + "\n";
}

std::string driver_text(const RunVerdict& run, Detail detail, const Palette& paint) {
  if (is_short(run, detail)) return clean_run_text(run, paint);
  std::string text;
  for (std::size_t index = 0; index < run.devices.size(); ++index) {
    text += device_text(run, index, detail, paint);
  }
  for (const std::string& note : run_notes(run)) text += wrapped(printable(note), 0);
  if (run.files > 1 || run.devices.size() != 1 ||
      run.commands.enqueued() != run.devices[0].commands.enqueued()) {
    text +=
        fmt::format("In all, {} and {}.\n", counted(run.files, "trace"), counts_text(run.commands));
  }
  return text + verdict_line(run, paint) + "\n";
}

std::string verdict_text(const RunVerdict& run, Detail detail, const Palette& paint) {
  // Left unbroken in the short form, which has one line for each thing that it says.
  const std::string lead = is_short(run, detail)
                               ? paint(Style::kBold, run.program_readings.message) + "\n"
                               : program_text(run, paint) + "\n";
  return lead + driver_text(run, detail, paint);
}

}  // namespace clwitness
