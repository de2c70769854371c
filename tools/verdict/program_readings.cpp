#include "tools/verdict/program_readings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tools/base/text.h"
#include "tools/verdict/durations_text.h"

namespace clwitness {
namespace {

// Rows of which the same can be said.
struct RowGroup {
  Reads reads;
  std::uint64_t kernels = 0;
  // The one that stands for all.
  const DurationRow* longest = nullptr;
  Reads longest_reads;

  void add(const DurationRow& row, const Reads& more) {
    reads.merge(more);
    if (class_of(row.type) == CommandClass::kKernel) kernels += more.commands;
    if (longest != nullptr) return;
    longest = &row;
    longest_reads = more;
  }

  bool empty() const { return longest == nullptr; }

  // "4,000 kernels and 2 other commands".
  std::string commands_text() const {
    const std::uint64_t others = reads.commands - kernels;
    if (kernels == 0) return counted(others, "command");
    const std::string text = counted(kernels, "kernel");
    return others == 0 ? text : text + " and " + counted(others, "other command");
  }
};

struct RowGroups {
  RowGroup all;
  RowGroup confirmed;
  RowGroup unconfirmed;
  RowGroup wrong;

  void add(const DurationRow& row, const Reads& reads) {
    if (reads.commands == 0) return;
    all.add(row, reads);
    RowGroup& sound = reads.confirmation.doubt == Doubt::kNone ? confirmed : unconfirmed;
    (reads.wrong > 0 ? wrong : sound).add(row, reads);
  }

  // "They", or "Those of 20 kernels".
  std::string subject(const RowGroup& group) const {
    return group.reads.commands == all.reads.commands ? "They"
                                                      : "Those of " + group.commands_text();
  }
};

// What a program would have got by reading every duration of the row.
Reads every_duration(const DurationRow& row) {
  return {.commands = row.count,
          .durations = row.count,
          .wrong = row.wrong,
          .rule = row.rule,
          .wrong_durations = true,
          .confirmation = row.confirmation};
}

const Finding* finding_behind(const RunVerdict& run, std::size_t device, std::string_view rule) {
  const auto found = std::ranges::find_if(run.findings, [&](const Finding& finding) {
    return finding.device == device && finding.rule == rule;
  });
  return found != run.findings.end() ? &*found : nullptr;
}

std::string factor_text(double factor) {
  const double ratio = std::max(factor, 1 / factor);
  const std::string_view way = factor > 1 ? "small" : "large";
  if (ratio < 1.5) return fmt::format("{:.1f}% too {}", 100 * std::abs(1 / factor - 1), way);
  return fmt::format("{:.{}f} times too {}", ratio, ratio < 99.95 ? 1 : 0, way);
}

// What the host knows of a row whose durations are wrong.
std::string host_figure_text(const DurationRow& row) {
  if (row.state != DurationState::kWrong || class_of(row.type) == CommandClass::kSync) return "";
  if (row.total_from_host) {
    return fmt::format(" On the host's clock, {} took {} in all.", row_label(row),
                       total_text(row.total_ns));
  }
  if (!row.at_most_ns) return "";
  const std::string reported =
      row.total_ns ? "adds up to " + total_text(row.total_ns) + ", and " : "";
  return fmt::format(" {} {}took at most {} by the host's clock.", row_label(row), reported,
                     total_text(row.at_most_ns));
}

std::string_view way_to_repair(const RunVerdict& run, const Finding* cause, bool program_read) {
  if (cause == nullptr || cause->level == Level::kAdvice || run.from_tables) return "";
  if (!program_read) {
    return run.serialized || cause->factor ? "" : " Run with --serialize to time each on the host.";
  }
  return run.repaired ? " The repair missed this: run with --repair --reprobe."
                      : " Run with --repair to give the program right values.";
}

std::string wrong_text(const RunVerdict& run, const RowGroups& groups) {
  const DurationRow& row = *groups.wrong.longest;
  const Reads& reads = groups.wrong.reads;
  const Finding* cause = finding_behind(run, row.device, reads.rule);
  std::string how = cause != nullptr && cause->factor ? factor_text(*cause->factor) : "wrong";
  if (cause != nullptr && cause->level == Level::kSuspect) how = "very likely " + how;

  std::string subject = reads.wrong == reads.commands
                            ? groups.subject(groups.wrong)
                            : fmt::format("Those of {}", counted(reads.wrong, "command"));
  const bool driver_fault = cause != nullptr && cause->level != Level::kAdvice;
  if (driver_fault && !reads.wrong_durations && row.state != DurationState::kWrong &&
      class_of(row.type) != CommandClass::kSync && reads.durations > 0) {
    subject = fmt::format("The durations {}. But on {}, other differences between counters",
                          reads.confirmation.doubt == Doubt::kNone
                              ? "are " + confirmation_text(reads.confirmation)
                              : "show no fault",
                          grouped(reads.wrong));
  }
  return fmt::format(" {} are {} ({}).{}{}", subject, how, reads.rule,
                     reads.wrong_durations ? host_figure_text(row) : "",
                     way_to_repair(run, cause, row.reads.commands > 0));
}

std::string_view way_to_confirm(const RunVerdict& run, Doubt doubt) {
  if (run.serialized || doubt == Doubt::kNoWork) return "";
  return run.from_tables ? " Record the program with clwitness run --serialize."
                         : " Run with --serialize to time each command alone.";
}

std::string unconfirmed_text(const RunVerdict& run, const RowGroups& groups) {
  const RowGroup& group = groups.unconfirmed;
  const Confirmation& confirmation = group.longest_reads.confirmation;
  const bool several = group.longest_reads.commands < groups.all.reads.commands;
  return fmt::format(
      " {} could not be confirmed: nothing contradicts them, but {}{}.{}", groups.subject(group),
      several && confirmation.doubt != Doubt::kNoWork ? "for " + row_label(*group.longest) + " "
                                                      : "",
      confirmation_text(confirmation), way_to_confirm(run, confirmation.doubt));
}

std::string judgement(const RunVerdict& run, const RowGroups& groups) {
  std::string text;
  if (!groups.wrong.empty()) text += wrong_text(run, groups);
  if (!groups.confirmed.empty()) {
    text += fmt::format(" {} are {}.", groups.subject(groups.confirmed),
                        confirmation_text(groups.confirmed.reads.confirmation));
  }
  if (!groups.unconfirmed.empty() && groups.wrong.empty()) text += unconfirmed_text(run, groups);
  return text;
}

// A SYCL program gets command_submit without a call that could be recorded.
const Finding* unseen_submit_fault(const RunVerdict& run, const RowGroups& read) {
  if (read.all.empty()) return nullptr;
  const auto found = std::ranges::find_if(run.findings, [&](const Finding& finding) {
    return finding.level != Level::kAdvice &&
           run.devices[finding.device].device.api == Api::kSycl &&
           std::ranges::count(finding.counters, kSubmit) > 0;
  });
  return found != run.findings.end() ? &*found : nullptr;
}

std::string readings_text(const RunVerdict& run, const RowGroups& read) {
  const Reads& reads = read.all.reads;
  std::string text =
      fmt::format("{} {} of {}.{}", run.from_tables ? "The table holds" : "Your program read",
                  reads.durations == reads.commands ? "the duration" : "counters",
                  read.all.commands_text(), judgement(run, read));
  if (reads.wrong > 0) return text;
  if (!reads.two_clocks.empty()) {
    return text + fmt::format(
                      " But do not subtract QUEUED or SUBMIT from START or END: they do not share "
                      "a clock ({}).",
                      reads.two_clocks);
  }
  if (run.from_tables) return text;
  if (const Finding* fault = unseen_submit_fault(run, read)) {
    return text + fmt::format(" If it also read command_submit, that is wrong ({}).", fault->rule);
  }
  const bool faults = std::ranges::any_of(
      run.findings, [](const Finding& finding) { return finding.level != Level::kAdvice; });
  return faults && reads.repaired == 0 ? text + " The driver's fault does not affect them." : text;
}

std::string no_readings_text(const RunVerdict& run) {
  RowGroups kernels;
  for (const DurationRow& row : run.durations) {
    if (class_of(row.type) == CommandClass::kKernel && row.timed + row.wrong > 0) {
      kernels.add(row, every_duration(row));
    }
  }
  std::string text =
      run.from_tables ? "The table holds no counters." : "Your program read no profiling counters.";
  if (kernels.all.empty()) return text;
  return fmt::format("{} clwitness checked the driver's durations for {}.{}", text,
                     kernels.all.commands_text(), judgement(run, kernels));
}

std::string options_text(const RunVerdict& run, const Reads& reads) {
  std::string text;
  if (run.repaired && reads.repaired > 0) {
    text += fmt::format(" --repair was on: the program was given repaired counters for {}.",
                        counted(reads.repaired, "command"));
  } else if (run.repaired) {
    text += " --repair was on, and changed no value that the program read.";
  }
  if (run.serialized) text += " --serialize was on: commands ran one at a time.";
  if (run.partial) text += " Only part of the run was recorded.";
  return text;
}

}  // namespace

ProgramReadings program_readings(const RunVerdict& run) {
  RowGroups read;
  for (const DurationRow& row : run.durations) read.add(row, row.reads);
  ReadingsState state = read.all.reads.state();
  if (unseen_submit_fault(run, read) != nullptr)
    state = std::max(state, ReadingsState::kUnconfirmed);
  const std::string text = read.all.empty() ? no_readings_text(run) : readings_text(run, read);
  return {state, text + options_text(run, read.all.reads)};
}

bool read_wrong_values(const RunVerdict& run) {
  return std::ranges::any_of(run.durations, [&](const DurationRow& row) {
    const Finding* cause = finding_behind(run, row.device, row.reads.rule);
    return row.reads.wrong > 0 && (cause == nullptr || !cause->ignored);
  });
}

}  // namespace clwitness
