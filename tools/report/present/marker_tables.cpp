#include <fmt/core.h>

#include <set>

#include "tools/base/text.h"
#include "tools/report/present/sections.h"

namespace clwitness {
namespace {

using PairTrust = MarkerPairKind::Trusted;

void add_pairs(Listing& table, const Report& report, CommandType type) {
  constexpr const char* kTrustedNames[] = {"yes", "unchecked", "once corrected", "no"};
  table.note =
      "From the END of one to the END of the next on its queue. Work is the median time of the "
      "commands between them; the rest of an interval is idle time.";
  for (const auto& [kind, pairs] : report.analysis.markers) {
    if (kind.type != type) continue;
    ReportRow& row = add_device_row(table, report, kind.device);
    row.text("around", "around", kind.around).count("count", "count", pairs.count);
    add_percentiles(row, pairs.intervals, kind.trusted == PairTrust::kNo ? kAtMost : "");
    row.time("work_ns", "work", only_if(!pairs.work.empty(), pairs.work.median()))
        .text("trusted", "trusted", kTrustedNames[static_cast<int>(kind.trusted)])
        .text("rule", "because of", kind.rule);
  }
  table.sort_descending("count");
}

// "Two markers around kernel `blur` lie 4.1 ms apart."
std::string interval_text(const MarkerPairKind& kind, const MarkerPairs& pairs,
                          std::string_view noun) {
  const Distribution& intervals = pairs.intervals;
  const bool median = is_typical(intervals);
  return fmt::format(
      "The time between two {}s around {} is {}{}{}. ", noun, kind.around,
      kind.trusted == PairTrust::kNo ? "at most " : "",
      duration_text(static_cast<double>(median ? intervals.median() : intervals.max())),
      intervals.count() == 1
          ? ""
          : fmt::format(" ({} of {})", median ? "median" : "longer", grouped(intervals.count())));
}

void say_pairs(Section& section, const MarkerIntervals& markers, CommandType type) {
  const std::string noun = type == kMarker ? "marker" : "barrier";
  std::uint64_t all = 0;
  std::map<PairTrust, std::uint64_t> counts;
  std::set<std::string> rules;
  const MarkerIntervals::value_type* most_work = nullptr;
  const auto weight = [](const MarkerIntervals::value_type& entry) {
    return std::pair(entry.second.work.total(), entry.second.intervals.total());
  };
  for (const auto& entry : markers) {
    const auto& [kind, pairs] = entry;
    if (kind.type != type) continue;
    all += pairs.count;
    counts[kind.trusted] += pairs.count;
    if (!kind.rule.empty() && kind.trusted != PairTrust::kYes) rules.insert(kind.rule);
    if (pairs.intervals.empty()) continue;
    if (most_work == nullptr || weight(entry) > weight(*most_work)) most_work = &entry;
  }
  if (all == 0) return;
  constexpr const char* kJudgements[] = {"can be trusted", "could not be checked",
                                         "can be trusted once corrected", "cannot be trusted"};
  const auto [worst, count] = *counts.rbegin();
  section.say(type == kMarker ? "markers" : "barriers",
              fmt::format("{}{}{} {}{}.",
                          most_work ? interval_text(most_work->first, most_work->second, noun) : "",
                          count < all ? grouped(count) + " of the " : "The ",
                          counted(all, fmt::format("{0}-to-{0} interval", noun)),
                          kJudgements[static_cast<int>(worst)], rules_text(rules)),
              Prominence::kHint);
}

}  // namespace

void add_marker_intervals(Section& section, const Report& report) {
  add_pairs(section.tables.emplace_back(Listing{"marker_intervals", "Time between markers"}),
            report, kMarker);
  add_pairs(section.tables.emplace_back(Listing{"barrier_intervals", "Time between barriers"}),
            report, kBarrier);
  for (const CommandType type : {kMarker, kBarrier}) {
    say_pairs(section, report.analysis.markers, type);
  }
}

}  // namespace clwitness
