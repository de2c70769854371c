#include "tools/diff/run_summary.h"

#include <algorithm>

#include "tools/trace/trace_files.h"

namespace clwitness {
namespace {

using TotalBasis = RepeatedTotal::Basis;

struct ProcessTotal {
  double time = 0;
  TotalBasis basis = TotalBasis::kMeasured;
};

ProcessTotal busy_total(const Analysis& analysis) {
  double busy = 0;
  double at_most = 0;
  for (const auto& [index, device] : analysis.wall.devices) {
    busy += device.busy;
    at_most += device.busy_at_most;
  }
  // A few commands without counters do not spoil a comparison.
  if (at_most <= busy * 1.05) return {busy};
  double estimate = 0;
  std::uint64_t sampled_out = 0;
  for (const auto& [kind, totals] : analysis.commands) {
    if (class_of(kind.type) == CommandClass::kSync) continue;
    if (kind.is_kernel() && !totals.all.discredited.each.empty()) {
      return {at_most, TotalBasis::kHostBound};
    }
    estimate += totals.all.estimated_total();
    sampled_out += totals.all.sampled_out;
  }
  if (sampled_out == 0) return {at_most, TotalBasis::kHostBound};
  return {std::min(estimate, at_most), TotalBasis::kEstimated};
}

std::array<ProcessTotal, kRunTotals> totals_of(const Analysis& analysis) {
  const TimeBudget& budget = analysis.budget;
  const auto known_if = [](bool known) {
    return known ? TotalBasis::kMeasured : TotalBasis::kUnknown;
  };
  const bool has_calls = analysis.wall.shows_waits;
  return {{{budget.total(), known_if(budget.total() > 0)},
           busy_total(analysis),
           {analysis.wall.host_blocked, known_if(has_calls && budget[RunPart::kUnrecorded] == 0)},
           {budget[RunPart::kBuilds], known_if(has_calls)}}};
}

void add_medians(RunSummary& run, const CommandKind& kind, std::optional<Variant> variant,
                 const KindStatistics& statistics) {
  const auto key = std::pair(kind, std::move(variant));
  if (run.medians.size() >= kMaxKinds + kMaxVariants && !run.medians.contains(key)) return;
  ProcessMedians& medians = run.medians[key];
  if (!statistics.believed.each.empty()) medians.believed.add(statistics.believed.each.median());
  if (!statistics.windows.each.empty()) medians.windows.add(statistics.windows.each.median());
}

// The totals of each program and rank.
using Repeats = std::map<std::pair<std::string, std::optional<std::uint32_t>>,
                         std::array<Distribution, kRunTotals>>;

void add_up(const Repeats& repeats, RunSummary& run) {
  if (repeats.empty()) return;
  run.runs = UINT64_MAX;
  for (const auto& [process, totals] : repeats) run.runs = std::min(run.runs, totals[0].count());
  for (const auto& [process, totals] : repeats) {
    const double processes = run.per_run(static_cast<double>(totals[0].count()));
    for (std::size_t i = 0; i < kRunTotals; ++i) {
      run.totals[i].mean += processes * totals[i].mean();
      run.totals[i].least += processes * static_cast<double>(totals[i].min());
      run.totals[i].most += processes * static_cast<double>(totals[i].max());
    }
  }
}

}  // namespace

RunSummary summarise_run(const std::string& path, const Selection& selection) {
  RunSummary run{.path = path};
  Repeats repeats;
  const auto add_file = [&](const TraceInfo& info, const Analysis& analysis,
                            const std::vector<std::size_t>& devices) {
    if (info.commands.enqueued() == 0) return;
    const std::array<ProcessTotal, kRunTotals> totals = totals_of(analysis);
    // An imported table's program is the name of its file.
    const bool table = info.process.source == Process::Source::kTable;
    auto& repeated = repeats[{table ? "" : info.process.program, info.process.rank}];
    for (std::size_t i = 0; i < kRunTotals; ++i) {
      repeated[i].add(nearest_integer(totals[i].time));
      run.totals[i].basis = std::max(run.totals[i].basis, totals[i].basis);
    }
    for (const auto& [file_kind, kind_totals] : analysis.commands) {
      const CommandKind kind{devices.at(file_kind.device), file_kind.type, file_kind.name};
      add_medians(run, kind, std::nullopt, kind_totals.all);
      for (const auto& [variant, statistics] : kind_totals.variants) {
        add_medians(run, kind, variant, statistics);
      }
    }
  };
  Report report = make_report(find_traces({path}), {.selection = selection, .on_file = add_file});
  run.verdict = std::move(report.verdict);
  run.commands = std::move(report.analysis.commands);
  add_up(repeats, run);
  return run;
}

}  // namespace clwitness
