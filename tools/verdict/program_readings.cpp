#include "tools/verdict/program_readings.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/verdict/durations_text.h"

namespace clwitness {
namespace {

// Rows of which the same can be said.
struct RowGroup {
  Reads reads;
  std::uint64_t kernels = 0;
  const DurationRow* longest = nullptr;

  void add(const DurationRow& row, const Reads& more) {
    reads.merge(more);
    if (class_of(row.type) == CommandClass::kKernel) kernels += more.commands;
    if (longest == nullptr) longest = &row;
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
    const ReadingsState state = reads.state();
    if (state == ReadingsState::kNone) return;
    all.add(row, reads);
    (state == ReadingsState::kWrong       ? wrong
     : state == ReadingsState::kConfirmed ? confirmed
                                          : unconfirmed)
        .add(row, reads);
  }

  // "They are", or "Those of 20 kernels are".
  std::string subject(const RowGroup& group, std::string_view plural_verb) const {
    if (group.reads.commands == all.reads.commands) return fmt::format("They {}", plural_verb);
    return fmt::format("Those of {} {}", group.commands_text(), plural_verb);
  }
};

// What a program would have got by reading every duration of the row.
Reads every_duration(const DurationRow& row) {
  const bool wrong = !row.rule.empty();
  return {.commands = row.count,
          .durations = row.count,
          .wrong = wrong ? row.count : 0,
          .rule = row.rule,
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

std::string wrong_sentence(const RunVerdict& run, const RowGroups& groups, const Finding* cause) {
  const Reads& reads = groups.wrong.reads;
  std::string how = "wrong";
  if (cause != nullptr && cause->factor) how = factor_text(*cause->factor);
  if (cause != nullptr && cause->level == Level::kSuspect) how = "very likely " + how;
  const std::string subject = reads.wrong == reads.commands
                                  ? groups.subject(groups.wrong, "are")
                                  : fmt::format("Those of {} of them are", grouped(reads.wrong));
  std::string text = fmt::format(" {} {} ({})", subject, how, reads.rule);

  const DurationRow& row = *groups.wrong.longest;
  if (row.state == DurationState::kWrong && row.total_from_host) {
    text += fmt::format(": on the host's clock, {} took {}", row_label(row),
                        duration_text(static_cast<double>(row.total_ns.value_or(0))));
  } else if (row.state == DurationState::kWrong && reads.durations > 0 && row.total_ns &&
             row.at_most_ns && row.confirmation.doubt != Doubt::kNoWork) {
    text += fmt::format(": the driver reports {} for {}, and the host allows at most {}",
                        duration_text(static_cast<double>(*row.total_ns)), row_label(row),
                        duration_text(static_cast<double>(*row.at_most_ns)));
  }
  const bool repairable = cause != nullptr && cause->level != Level::kAdvice && !run.repaired;
  if (!repairable || run.from_tables) return text + ".";
  if (groups.all.reads.commands == reads.commands && run.serialized) return text + ".";
  return text + ". Run with --repair to give the program right values.";
}

std::string_view way_to_confirm(const RunVerdict& run, Doubt doubt) {
  if (run.from_tables) {
    return doubt == Doubt::kNoWork ? "" : " Record the program with clwitness run --serialize.";
  }
  if (run.serialized || doubt == Doubt::kNoWork) return "";
  return " Run with --serialize to time each command alone.";
}

std::string unconfirmed_sentence(const RunVerdict& run, const RowGroups& groups) {
  const Confirmation& confirmation = groups.unconfirmed.longest->reads.commands > 0
                                         ? groups.unconfirmed.longest->reads.confirmation
                                         : groups.unconfirmed.longest->confirmation;
  const bool several = std::ranges::count(run.durations, groups.unconfirmed.longest->device,
                                          &DurationRow::device) > 1;
  return fmt::format(" {} not be confirmed: nothing contradicts them, but {}{}.{}",
                     groups.subject(groups.unconfirmed, "could"),
                     several ? "for " + row_label(*groups.unconfirmed.longest) + " " : "",
                     confirmation_text(confirmation), way_to_confirm(run, confirmation.doubt));
}

std::string judgement(const RunVerdict& run, const RowGroups& groups) {
  std::string text;
  if (!groups.wrong.empty()) {
    text += wrong_sentence(
        run, groups, finding_behind(run, groups.wrong.longest->device, groups.wrong.reads.rule));
  }
  if (!groups.confirmed.empty()) {
    text += fmt::format(" {} {}.", groups.subject(groups.confirmed, "are"),
                        confirmation_text(groups.confirmed.reads.confirmation));
  }
  if (!groups.unconfirmed.empty() && groups.wrong.empty())
    text += unconfirmed_sentence(run, groups);
  return text;
}

std::string readings_text(const RunVerdict& run, const RowGroups& read) {
  const Reads& reads = read.all.reads;
  std::string text = fmt::format(
      "{} {} of {}.", run.from_tables ? "The table holds" : "Your program read",
      reads.durations == reads.commands ? "the duration" : "counters", read.all.commands_text());
  text += judgement(run, read);
  const bool faults = std::ranges::any_of(
      run.findings, [](const Finding& finding) { return finding.level != Level::kAdvice; });
  if (faults && reads.wrong == 0 && reads.repaired == 0 && !run.from_tables) {
    text += " The driver's fault does not touch what it read.";
  }
  return text;
}

std::string no_readings_text(const RunVerdict& run) {
  RowGroups kernels;
  for (const DurationRow& row : run.durations) {
    if (class_of(row.type) == CommandClass::kKernel && (row.timed > 0 || !row.rule.empty())) {
      kernels.add(row, every_duration(row));
    }
  }
  const std::string text =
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
  return text;
}

}  // namespace

ProgramReadings program_readings(const RunVerdict& run) {
  RowGroups read;
  for (const DurationRow& row : run.durations) read.add(row, row.reads);
  const std::string text = read.all.empty() ? no_readings_text(run) : readings_text(run, read);
  return {read.all.reads.state(), text + options_text(run, read.all.reads)};
}

bool read_wrong_values(const RunVerdict& run) {
  return std::ranges::any_of(run.durations, [&](const DurationRow& row) {
    const Finding* cause = finding_behind(run, row.device, row.reads.rule);
    return row.reads.wrong > 0 && (cause == nullptr || !cause->ignored);
  });
}

}  // namespace clwitness
