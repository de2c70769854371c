#include "tools/diff/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tools/base/text.h"
#include "tools/diff/diff_output.h"
#include "tools/model/shape_text.h"
#include "tools/statistics/drift.h"
#include "tools/statistics/median.h"

namespace clwitness {
namespace {

// A variant's launches count as at most this many runs.
constexpr int kMostBlocks = 10;
// A global size that is rounded up to a multiple of the local size is still the same problem.
constexpr double kMostRounding = 1.25;
constexpr std::size_t kAnswersOnScreen = 2;

struct Candidate {
  const Variant* variant = nullptr;
  Tally tally;
  std::vector<double> durations;
  CommandId first = kNoCommand;
  CommandId last = 0;
  Series blocks;
  double time = 0;

  double work_items() const {
    const std::vector<std::uint64_t>& size = variant->global_size;
    return std::accumulate(size.begin(), size.end(), 1.0, std::multiplies<double>());
  }
};

using Candidates = std::vector<const Candidate*>;

// Only variants that solve one problem compete. Another build may do more in each work-item, so
// global sizes may differ freely where no build ran at two of them.
std::vector<Candidates> contests_of(Candidates all) {
  std::ranges::sort(all, {}, &Candidate::work_items);
  std::map<std::uint64_t, double> least_items;
  const bool by_size = std::ranges::any_of(all, [&](const Candidate* one) {
    const double items = one->work_items();
    return items > kMostRounding * least_items.emplace(one->variant->program, items).first->second;
  });
  std::vector<Candidates> contests;
  for (const Candidate* one : all) {
    if (contests.empty() ||
        (by_size && one->work_items() > kMostRounding * contests.back()[0]->work_items())) {
      contests.emplace_back();
    }
    contests.back().push_back(one);
  }
  // Builds that differ in nothing known may well do different jobs.
  std::erase_if(contests, [](const Candidates& contest) {
    return std::ranges::all_of(contest, [&](const Candidate* one) {
      return one->variant->defines == contest[0]->variant->defines &&
             one->variant->local_size == contest[0]->variant->local_size;
    });
  });
  return contests;
}

// By what factor identical launches changed between the first variant and the last.
std::optional<double> drift_across(const Candidates& contest) {
  const bool by_turns = std::ranges::max(contest, {}, &Candidate::first)->first <
                        std::ranges::min(contest, {}, &Candidate::last)->last;
  if (by_turns) return std::nullopt;
  // Each variant warms up anew, which is no drift, so only its last two thirds are evidence.
  std::vector<std::vector<double>> series;
  for (const Candidate* one : contest) {
    series.emplace_back(one->durations.begin() + std::ssize(one->durations) / 3,
                        one->durations.end());
  }
  const std::optional<double> drift = find_drift(series);
  return drift ? std::optional(std::pow(*drift, 1.5)) : std::nullopt;
}

void rank(const CommandKind& kind, Candidates contest, Section& section) {
  std::ranges::sort(contest, {},
                    [](const Candidate* one) { return std::tie(one->time, *one->variant); });
  const Candidate& best = *contest[0];
  std::set<std::vector<std::uint64_t>> local_sizes;
  bool builds_differ = false;
  for (const Candidate* one : contest) {
    local_sizes.insert(one->variant->local_size);
    builds_differ |= one->variant->program != best.variant->program;
  }
  const auto label = [&](const Variant& variant) {
    const std::string local =
        "local size " + (variant.local_size.empty() ? "none" : size_text(variant.local_size));
    if (builds_differ && !variant.defines.empty()) return variant.defines;
    return local_sizes.size() == contest.size() ? local : local + " of " + program_text(variant);
  };
  const std::optional<double> drift = drift_across(contest);

  std::vector<std::string> level;
  bool voided = false;
  // The fastest was picked from them all, so any pair might have been this one.
  const auto pairs = static_cast<double>(contest.size() * (contest.size() - 1)) / 2;
  for (const Candidate* one : contest) {
    RatioEstimate estimate = ratio_of_series(best.blocks, one->blocks, kComparisonRisk / pairs);
    const Total& total = one->tally.total();
    estimate.widen(1 + total.error / std::max(total.timed_time, 1.0));
    // Each variant ran at one time only, so the threshold also stands for the noise between times.
    const auto is_slower = [&] { return estimate.low > 1 + kDefaultThreshold; };
    const bool seemed_slower = is_slower();
    if (drift) estimate.widen(std::max(*drift, 1 / *drift));
    voided |= seemed_slower && !is_slower();
    const bool tied = one != &best && !is_slower();
    if (tied) level.push_back(label(*one->variant));
    section.tables[0]
        .add_row()
        .name("name", "kernel", kind.label())
        .text("program", builds_differ ? "build" : "", program_text(*one->variant))
        .size("global_size", "global", one->variant->global_size)
        .size("local_size", "local", one->variant->local_size)
        .count("count", "count", static_cast<double>(total.count))
        .time("typical_ns", "each", one->time)
        .ratio("ratio", "/ fastest", one != &best ? shown_ratio(estimate) : std::nullopt)
        .text("rank", "rank",
              one == &best ? "fastest"
              : tied       ? "undecided"
                           : "slower");
  }

  const std::string subject =
      fmt::format("{} of {}", counted(contest.size(), "variant"), kind.phrase());
  const Prominence prominence =
      section.answers.size() < kAnswersOnScreen ? Prominence::kHeadline : Prominence::kDetail;
  if (voided && drift) {
    section.tables[0].rows.rbegin()[std::ssize(contest) - 1].fields.back().value =
        std::string("undecided");
    section.say(
        "ranking-void",
        fmt::format("The ranking of the {} is void: identical launches got about {} {} during "
                    "the run. Warm the device up first, or run the variants by turns.",
                    subject, times_text(*drift), *drift > 1 ? "slower" : "faster"),
        prominence);
    return;
  }
  std::string text = fmt::format("The fastest of the {} is {}, at {}.", subject,
                                 label(*best.variant), duration_text(best.time));
  if (!level.empty()) {
    text += fmt::format(" It cannot be told from {}, so another run may choose otherwise.",
                        level.size() <= 2 ? listed(level) : counted(level.size(), "other"));
  }
  section.say("ranking", text, prominence);
}

}  // namespace

Section variant_ranking(const SelectedTrace& trace) {
  const Table& table = trace.table();
  std::map<std::uint32_t, std::map<std::uint32_t, Candidate>> by_kind;
  for (CommandId id = 0; table.variants.size() > table.kinds.size() && id < table.commands.size;
       ++id) {
    const Shape& shape = table.shape_of(id);
    if (shape.kind == nullptr || !shape.kind->is_kernel() || !trace.has(id)) continue;
    const Timing timing = trace.timings().of(id);
    Candidate& candidate = by_kind[shape.kind->id][shape.variant];
    candidate.variant = &table.variants[shape.variant];
    candidate.first = std::min(candidate.first, id);
    candidate.last = id;
    candidate.tally.add(timing);
    if (timing.has_duration()) candidate.durations.push_back(static_cast<double>(timing.duration));
  }

  Section section{.key = "ranking", .question = "Which variant is fastest?", .name = "Variants"};
  section.tables.push_back(
      {.key = "variants",
       .ranked = true,
       .first_screen = {"name", "program", "local_size", "typical_ns", "ratio", "rank"},
       .tolerance = kDefaultThreshold});
  for (auto& [kind, variants] : by_kind) {
    Candidates all;
    for (auto& [number, candidate] : variants) {
      if (candidate.durations.empty()) continue;
      candidate.blocks = {block_medians(candidate.durations, kMostBlocks)};
      candidate.time = typical(candidate.blocks.times);
      all.push_back(&candidate);
    }
    for (const Candidates& contest : contests_of(all)) rank(table.kinds[kind], contest, section);
  }
  return section;
}

}  // namespace clwitness
