#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "tools/base/text.h"
#include "tools/diff/diff_output.h"
#include "tools/model/kernel_name.h"
#include "tools/model/shape_text.h"
#include "tools/render/document.h"

namespace clwitness {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

constexpr std::size_t kMaxTimeRows = 30;
constexpr std::size_t kMaxVariantRows = 8;

// With one run on a side, a change may be noise between runs, and gets a question mark.
std::string change_text(Change change, std::optional<double> ratio, const RunDiff& diff,
                        const Palette& paint) {
  constexpr const char* kWords[] = {"slower",    "faster",    "too few to tell", "not compared",
                                    "only in A", "only in B", "about the same"};
  std::string text = kWords[static_cast<std::size_t>(change)];
  if (change > Change::kFaster) return text;
  if (ratio > 0) text = fmt::format("{:.2f} times {}", std::max(*ratio, 1 / *ratio), text);
  return paint(change == Change::kSlower ? Style::kRed : Style::kGreen,
               text + (diff.shows_noise() ? "" : "?"));
}

std::string total_text(const RepeatedTotal& total) {
  constexpr std::string_view kMarks[] = {"", kAbout, kAtMost};
  if (total.basis == RepeatedTotal::Basis::kUnknown) return "-";
  std::string text = std::string(kMarks[static_cast<int>(total.basis)]) + duration_text(total.mean);
  if (total.least == total.most) return text;
  return text + fmt::format(" ({} to {})", duration_text(total.least), duration_text(total.most));
}

// The time in one run: the believed durations, or else the host's bound.
struct SideTotal {
  double time = 0;
  std::string text = "-";

  SideTotal(const TimeChange& change, const TimeSide& side, const RunSummary& run) {
    if (side.statistics == nullptr) return;
    const KindStatistics& statistics = *side.statistics;
    const bool by_host = change.host_change || !side.has_believable_median();
    if (by_host && statistics.windows.each.empty()) return;
    time = run.per_run(by_host ? statistics.windows.total : statistics.estimated_total());
    const std::string_view mark = by_host ? kAtMost : statistics.sampled_out > 0 ? kAbout : "";
    text = std::string(mark) + duration_text(time);
  }
};

// "512x512", or "64 -> 128" where A and B differ.
std::string pair_text(const std::string& a, const std::string& b) {
  return a == b || b.empty() ? a : a.empty() ? b : a + " -> " + b;
}

std::string count_text(const TimeSide& side, const RunSummary& run) {
  if (side.statistics == nullptr) return "";
  return grouped(nearest_integer(run.per_run(static_cast<double>(side.statistics->count))));
}

std::string variant_text(const TimeChange& time, bool with_program) {
  const auto text = [&](const Variant* variant) -> std::string {
    if (variant == nullptr) return "";
    const std::string local = size_text(variant->local_size);
    return size_text(variant->global_size) + (local.empty() ? "" : "/" + local);
  };
  const Variant& later = *(time.b.variant != nullptr ? time.b : time.a).variant;
  return pair_text(text(time.a.variant), text(time.b.variant)) +
         (with_program ? " " + hash_text(later.program) : "");
}

std::string each_text(const TimeChange& time, const RunDiff& diff, const Palette& paint) {
  if (time.change != Change::kNotComparable)
    return change_text(time.change, time.ratio, diff, paint);
  const std::string& rule = (time.a.has_believable_median() ? time.b : time.a).statistics->rule;
  const std::string why = time.doubted ? "0 ns is doubtful" : rule;
  const std::string text =
      time.host_change ? change_text(*time.host_change, time.host_ratio, diff, paint) + " (host)"
                       : "not compared";
  return why.empty() ? text : text + ": " + why;
}

std::vector<std::string> time_row(const TimeChange& time, const std::string& label,
                                  const RunDiff& diff, const Palette& paint) {
  // Where variants are listed, one median over all of them would only mislead.
  const bool mixed = time.variants.size() > 1 &&
                     (time.change <= Change::kTooFew || time.change == Change::kUnchanged);
  return {label, SideTotal(time, time.a, diff.a).text, SideTotal(time, time.b, diff.b).text,
          pair_text(count_text(time.a, diff.a), count_text(time.b, diff.b)),
          mixed ? "" : each_text(time, diff, paint)};
}

// The most time gained or lost first.
std::vector<const TimeChange*> by_total(const std::vector<TimeChange>& times, const RunDiff& diff) {
  std::multimap<double, const TimeChange*, std::greater<>> sorted;
  for (const TimeChange& time : times) {
    const double moved =
        SideTotal(time, time.b, diff.b).time - SideTotal(time, time.a, diff.a).time;
    sorted.emplace(std::abs(moved), &time);
  }
  std::vector<const TimeChange*> order;
  for (const auto& [moved, time] : sorted) order.push_back(time);
  return order;
}

// Returns how many were left out.
std::size_t add_variant_rows(TextRows& rows, const TimeChange& time, const RunDiff& diff,
                             const Palette& paint) {
  if (time.variants.size() <= 1) return 0;
  std::set<std::string> labels;
  for (const TimeChange& variant : time.variants) labels.insert(variant_text(variant, false));
  std::vector<const TimeChange*> variants = by_total(time.variants, diff);
  variants.resize(std::min(variants.size(), kMaxVariantRows));
  for (const TimeChange* variant : variants) {
    const std::string label =
        fmt::format("  {} {}", printable(short_name(time.command.label())),
                    variant_text(*variant, labels.size() < time.variants.size()));
    rows.push_back(time_row(*variant, label, diff, paint));
  }
  return time.variants.size() - variants.size();
}

}  // namespace

std::string totals_text(const RunDiff& diff, const Palette& paint) {
  constexpr const char* kLabels[kRunTotals] = {"wall time", "device busy", "host blocked",
                                               "builds"};
  TextRows rows = {{"Total", "A", "B", "B against A"}};
  for (std::size_t i = 0; i < kRunTotals; ++i) {
    const std::string a = total_text(diff.a.totals[i]);
    const std::string b = total_text(diff.b.totals[i]);
    if (a == "-" && b == "-") continue;
    const auto& [change, ratio] = diff.totals[i];
    rows.push_back({kLabels[i], a, b, change_text(change, ratio, diff, paint)});
  }
  return columns(rows, "lrrl", 2) + wrapped(noise_sentence(diff), 2);
}

std::string times_text(const RunDiff& diff, std::size_t device, const Palette& paint) {
  TextRows rows = {{"Kernel or command", "Total in A", "Total in B", "Count", "Each, in B"}};
  std::uint64_t hidden = 0;
  bool by_host = false;
  bool doubted = false;
  for (const TimeChange* time : by_total(diff.times, diff)) {
    if (time->command.device != device) continue;
    if (rows.size() > kMaxTimeRows) {
      ++hidden;
      continue;
    }
    rows.push_back(time_row(*time, printable(short_name(time->command.label())), diff, paint));
    hidden += add_variant_rows(rows, *time, diff, paint);
    by_host |= time->host_change.has_value();
    doubted |= time->doubted;
  }
  if (rows.size() == 1) return "";
  std::string text = columns(rows, "lrrrl", 2);
  if (hidden > 0) text += fmt::format("  {} more are in --format json.\n", grouped(hidden));
  if (doubted) {
    text += wrapped("A duration that falls to 0 ns is more likely a wrong counter than a gain.", 2);
  }
  if (by_host) {
    text += wrapped(
        "(host): the counters cannot be used, so both sides show the host's time from the enqueue "
        "call to completion. That is an upper bound.",
        2);
  }
  return text;
}

std::string noise_sentence(const RunDiff& diff) {
  if (!diff.shows_noise()) {
    return "One run a side cannot show noise: the same code can differ by several times between "
           "runs. Record each side three times or more into its directory.";
  }
  return fmt::format("Totals are means over {} of A and {} of B, with their range.",
                     counted(diff.a.runs, "run"), grouped(diff.b.runs));
}

}  // namespace clwitness
