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
  double excess = 0;  // the largest
  // The one that stands for all.
  const DurationRow* longest = nullptr;
  Reads longest_reads;

  void add(const DurationRow& row, const Reads& more) {
    reads += more;
    if (class_of(row.kind.type) == CommandClass::kKernel) kernels += more.commands;
    excess = std::max(excess, more.given.all.excess().value_or(0));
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
  RowGroup calibrated;
  RowGroup unconfirmed;
  RowGroup wrong;

  void add(const DurationRow& row, const Reads& reads) {
    if (reads.commands == 0) return;
    all.add(row, reads);
    const Total& given = reads.given.all;
    RowGroup& sound = given.state() > DurationState::kCorrected       ? unconfirmed
                      : given.why_unconfirmed() == Unconfirmed::kNone ? confirmed
                                                                      : calibrated;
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
  const Total& total = row.total.all;
  return {.commands = total.count,
          .durations = total.count,
          .wrong = total.wrong + total.corrected,
          .rule = total.rule,
          .wrong_durations = true,
          .given = row.total};
}

const Finding* finding_behind(const RunVerdict& run, std::size_t device, std::string_view rule) {
  const auto found = std::ranges::find_if(run.findings, [&](const Finding& finding) {
    return finding.device == device && finding.rule == rule;
  });
  return found != run.findings.end() ? &*found : nullptr;
}

// What the host knows of a row whose durations are wrong.
std::string host_figure_text(const DurationRow& row) {
  const Total& total = row.total.all;
  if (total.wrong == 0 || class_of(row.kind.type) == CommandClass::kSync) return "";
  if (total.isolated > 0 && !total.is_bound()) {
    return fmt::format(" On the host's clock, {} took {} in all, give or take {}.", row_label(row),
                       total_text(total.time()), total_text(total.error));
  }
  if (!total.at_most()) return "";
  if (total.unreported > 0) {
    return fmt::format(" By the host's clock, {} took at most {}.", row_label(row),
                       total_text(total.at_most()));
  }
  return fmt::format(" By the driver {} adds up to {}; by the host's clock it took at most {}.",
                     row_label(row), total_text(total.reported), total_text(total.at_most()));
}

std::string_view way_to_repair(const RunVerdict& run, const Finding* cause, bool program_read) {
  if (cause == nullptr || cause->level == Level::kAdvice || run.from_tables) return "";
  if (!program_read) {
    return run.serialized || cause->rule == "clock-rate"
               ? ""
               : " Run with --serialize to time each on the host.";
  }
  return run.repaired ? " The probe did not meet this fault, so it was not repaired."
                      : " Run with --repair to give the program right values.";
}

std::string wrong_text(const RunVerdict& run, const RowGroups& groups) {
  const DurationRow& row = *groups.wrong.longest;
  const Reads& reads = groups.wrong.reads;
  const Finding* cause = finding_behind(run, row.kind.device, reads.rule);
  std::string how = cause != nullptr && cause->factor ? factor_text(*cause->factor) : "wrong";
  if (cause != nullptr && cause->level == Level::kSuspect) how = "very likely " + how;

  std::string subject = reads.wrong == reads.commands
                            ? groups.subject(groups.wrong)
                            : fmt::format("Those of {}", counted(reads.wrong, "command"));
  const bool driver_fault = cause != nullptr && cause->level != Level::kAdvice;
  if (driver_fault && !reads.wrong_durations && row.total.all.wrong == 0 &&
      class_of(row.kind.type) != CommandClass::kSync && reads.durations > 0) {
    subject = fmt::format("The durations {}. But on {}, other differences between counters",
                          reads.given.all.why_unconfirmed() == Unconfirmed::kNone
                              ? "are " + confirmation_text(reads.given, row)
                              : "show no fault",
                          grouped(reads.wrong));
  }
  return fmt::format(" {} are {} ({}).{}{}", subject, how, reads.rule,
                     reads.wrong_durations ? host_figure_text(row) : "",
                     way_to_repair(run, cause, row.reads.commands > 0));
}

// Only where running each command alone can confirm it.
std::string_view way_to_confirm(const RunVerdict& run, const DurationRow& row, Unconfirmed why) {
  if (run.from_tables) {
    return why == Unconfirmed::kNoWork
               ? ""
               : " To test the driver, record the program with clwitness run.";
  }
  const bool helps =
      why == Unconfirmed::kBatched || why == Unconfirmed::kOverlap ||
      (why == Unconfirmed::kSharedWindow && row.group.why_unconfirmed() == Unconfirmed::kNone);
  return helps && !run.serialized ? " Run with --serialize to time each command alone." : "";
}

// By the host's windows, since a false duration can make any row look small. A row whose windows
// are those of other work can only go by its own.
bool is_negligible(const RunVerdict& run, const RowGroup& group) {
  double all = 0;
  for (const DurationRow& row : run.durations) all += row.total.all.time().value_or(0);
  const Total& given = group.reads.given.all;
  const bool shared = given.shared_time > 0 && given.disputed == 0;
  return (shared ? given.time() : given.at_most()).value_or(all) < all / 1000;
}

std::string unconfirmed_text(const RunVerdict& run, const RowGroups& groups) {
  const RowGroup& group = groups.unconfirmed;
  const DurationRow& row = *group.longest;
  const TotalAndWarm& given = group.longest_reads.given;
  if (is_negligible(run, group)) {
    return fmt::format(" {} hold under a thousandth of the time, and are not confirmed.",
                       groups.subject(group));
  }
  std::string lead = fmt::format(" {} could not be confirmed{}.", groups.subject(group),
                                 given.all.disputed > 0 ? "" : ", though nothing contradicts them");
  if (given.all.timed == 0 && given.all.batched == 0) return lead;
  return fmt::format(
      "{} For {}{}, {}.{}", lead, row_label(row),
      given.all.is_bound() ? "" : " they add up to " + total_text(given.all.time()),
      (given.all.is_bound() ? "" : "but ") + confirmation_text(given, row),
      given.all.disputed > 0 ? "" : way_to_confirm(run, row, given.all.why_unconfirmed()));
}

std::string judgement(const RunVerdict& run, const RowGroups& groups) {
  std::string text;
  if (!groups.wrong.empty()) text += wrong_text(run, groups);
  if (!groups.confirmed.empty()) {
    text += fmt::format(" {} are confirmed: they agree with the host's clock to within {}.",
                        groups.subject(groups.confirmed), excess_text(groups.confirmed.excess));
  }
  if (!groups.calibrated.empty()) {
    text += fmt::format(
        " {} are calibrated: the driver timed known work rightly. That is a test of the driver, "
        "not a bound on these launches.",
        groups.subject(groups.calibrated));
  }
  if (groups.unconfirmed.empty() || !groups.wrong.empty()) return text;
  text += unconfirmed_text(run, groups);
  const auto& known = run.devices[groups.unconfirmed.longest->kind.device].calibration;
  if (known && !known->unresolved.empty() && !run.repaired) text += " " + calibration_text(*known);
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
      fmt::format("{} {} of {}{}.{}", run.from_tables ? "The table holds" : "Your program read",
                  reads.durations == reads.commands ? "the duration" : "counters",
                  run.partial ? "at least " : "", read.all.commands_text(), judgement(run, read));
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
    if (class_of(row.kind.type) == CommandClass::kKernel &&
        row.total.all.timed + row.total.all.wrong > 0) {
      kernels.add(row, every_duration(row));
    }
  }
  std::string text =
      run.from_tables ? "The table holds no counters." : "Your program read no profiling counters.";
  if (kernels.wrong.empty() && !run.from_tables) return text;
  if (kernels.all.empty()) return text;
  return fmt::format("{} clwitness checked the driver's durations for {}.{}", text,
                     kernels.all.commands_text(), judgement(run, kernels));
}

// The kernel that took most, and what timing added to it if that matters.
std::string main_kernel_text(const RunVerdict& run, bool with_state) {
  const auto row = std::ranges::find_if(run.durations, [](const DurationRow& one) {
    return class_of(one.kind.type) == CommandClass::kKernel;
  });
  if (row == run.durations.end() || row->total.all.is_bound() || row->total.all.wrong > 0)
    return "";
  const Total& total = row->total.all;
  const bool sound = total.state() <= DurationState::kCorrected;
  if (!sound && row->reads.commands > 0) return "";
  const auto count = static_cast<double>(total.count);
  std::string text =
      fmt::format(" The main kernel, {}, {} {}{}", row_label(*row), sound ? "took" : "reads",
                  total.is_estimate() ? "about " : "", total_text(total.time()));
  if (total.count > 1) {
    text += fmt::format(" in {} launches, {} on average", grouped(total.count),
                        duration_text(*total.time() / count));
  }
  if (total.corrected > 0 && !sound) text += ", once corrected";
  text += with_state || !sound ? fmt::format(" ({}).", state_name(total.state())) : ".";
  constexpr double kWorthSaying = 0.05;
  if (!total.net() || total.timing_cost < kWorthSaying * total.timed_time) return text;
  const auto timed = static_cast<double>(total.timed);
  return text + fmt::format(
                    " Of an END - START of {}, {} exists only because it is timed: untimed, a "
                    "launch costs {}, give or take {}.",
                    duration_text(total.timed_time / timed),
                    duration_text(total.timing_cost / timed),
                    duration_text((total.timed_time - total.timing_cost) / timed),
                    duration_text(total.cost_error / timed));
}

// The program's own mistakes that left it without a number.
std::string mistakes_text(const RunVerdict& run) {
  std::string text;
  for (const Finding& finding : run.findings) {
    if (!finding.spoils_readings) continue;
    text += fmt::format(" {} {} ({})", finding.message, finding.witness.argument, finding.rule);
  }
  return text.empty() ? text : "Your program's timings are wrong." + text;
}

std::string incomplete_work_text(const RunVerdict& run) {
  std::string text;
  if (!run.refusals.empty()) {
    const Refusal& most = run.refusals.front();
    text = fmt::format(" The driver refused or failed {} of {}, with {}",
                       counted(most.count, "command"), printable(most.what), most.error);
    const std::uint64_t others = run.commands.failed - std::min(run.commands.failed, most.count);
    text += others > 0 ? fmt::format(", and {} more.", grouped(others)) : ".";
  }
  std::uint64_t unfinished = 0;
  for (const DurationRow& row : run.durations) {
    if (class_of(row.kind.type) != CommandClass::kSync) unfinished += row.total.all.unfinished;
  }
  if (unfinished == 0) return text;
  return fmt::format("{} {} had not been seen to finish when the recording {}, and {} in no total.",
                     text, counted(unfinished, "command"), run.live ? "was read" : "ended",
                     unfinished == 1 ? "counts" : "count");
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
  ReadingsState state = ReadingsState::kNone;
  for (const DurationRow& row : run.durations) {
    read.add(row, row.reads);
    state = std::max(state, row.reads.state());
  }
  if (unseen_submit_fault(run, read) != nullptr)
    state = std::max(state, ReadingsState::kUnconfirmed);
  std::string text = mistakes_text(run);
  if (!text.empty()) {
    state = ReadingsState::kWrong;
  } else {
    text = read.all.empty() ? no_readings_text(run) : readings_text(run, read);
    if (state != ReadingsState::kWrong) text += main_kernel_text(run, read.all.empty());
  }
  return {state, text + incomplete_work_text(run) + options_text(run, read.all.reads)};
}

bool read_wrong_values(const RunVerdict& run) {
  const auto spoils = [](const Finding& finding) {
    return finding.spoils_readings && !finding.ignored;
  };
  return std::ranges::any_of(run.findings, spoils) ||
         std::ranges::any_of(run.durations, [&](const DurationRow& row) {
           const Finding* cause = finding_behind(run, row.kind.device, row.reads.rule);
           return row.reads.wrong > 0 && (cause == nullptr || !cause->ignored);
         });
}

}  // namespace clwitness
