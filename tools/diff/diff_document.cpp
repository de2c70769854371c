#include <fmt/format.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/diff/diff_output.h"
#include "tools/findings/device_text.h"
#include "tools/model/shape_text.h"

namespace clwitness {
namespace {

constexpr std::size_t kRowsNamed = 3;
constexpr const char* kTotalNames[] = {"wall time", "device busy", "host blocked", "builds", ""};

std::string phrase_of(const TimeChange& row) {
  if (row.subject.kind) return row.subject.kind->phrase();
  return row.subject.total == kWallTotal ? "the wall time" : "the device's busy time";
}

// "512x512", or "64 -> 128" where A and B differ.
std::string pair_text(const std::string& a, const std::string& b) {
  return a == b || b.empty() ? a : a.empty() ? b : a + " -> " + b;
}

std::string launches_text(const SideCosts& side) {
  return side.subject != nullptr ? grouped(nearest_integer(side.launches())) : "";
}

std::string variant_text(const SideCosts& side) {
  if (side.subject == nullptr || !side.subject->variant) return "";
  const std::string local = size_text(side.subject->variant->local_size);
  return size_text(side.subject->variant->global_size) + (local.empty() ? "" : "/" + local);
}

std::string change_text(const TimeChange& row, double threshold) {
  constexpr const char* kWords[] = {"slower",       "faster",    "undecided", "unchanged",
                                    "not compared", "only in A", "only in B"};
  std::string text = kWords[static_cast<std::size_t>(row.change)];
  const RatioEstimate estimate = row.estimate.value_or(RatioEstimate());
  if (row.change <= Change::kFaster) text = times_text(estimate.ratio) + " " + text;
  if (const std::optional least = estimate.detectable(threshold);
      least && row.change == Change::kUndecided) {
    text += " below " + times_text(1 + *least);
  }
  if (row.estimate && row.per_launch) text += " (each)";
  if (row.by_quartile) text += " (quartile)";
  if (row.estimate && row.by_host) text += " (host)";
  for (const SideCosts& side : row.sides) {
    const std::string& rule = side.sum.commands.rule;
    if (!side.sum.time.known && !rule.empty()) return text.append(": ").append(rule);
  }
  return text;
}

ReportRow row_of(const TimeChange& row, const std::string& label, std::string_view heading,
                 double threshold) {
  ReportRow line = ReportRow().name("name", heading, label).text("", "variant", "");
  const auto& [a, b] = row.sides;
  for (const SideCosts& side : row.sides) {
    line.time("", &side == &a ? "A" : "B", side.typical_total(row.measure()),
              row.by_host                       ? kAtMost
              : side.sum.commands.is_estimate() ? kAbout
                                                : "");
  }
  const bool is_total = row.subject.total != kRunTotals;
  line.text("", "count", is_total ? "" : pair_text(launches_text(a), launches_text(b)))
      .ratio("ratio", "B / A", shown_ratio(row.estimate))
      .text("", "B against A", change_text(row, threshold))
      .tone(row.change == Change::kSlower   ? Tone::kBad
            : row.change == Change::kFaster ? Tone::kGood
                                            : Tone::kPlain);

  std::multiset<std::string> sizes;
  const auto sizes_of = [](const TimeChange& part) {
    return pair_text(variant_text(part.sides[0]), variant_text(part.sides[1]));
  };
  for (const TimeChange& part : row.parts) sizes.insert(sizes_of(part));
  for (const TimeChange& part : row.parts) {
    const Subject& subject = part.subject;
    line.parts.push_back(
        row_of(part, subject.kind ? subject.kind->label() : "", heading, threshold));
    if (!subject.variant) continue;
    std::string variant = sizes_of(part);
    if (sizes.count(variant) > 1) variant += " " + program_text(*subject.variant);
    line.parts.back().fields[1].value = std::move(variant);
  }
  return line;
}

Listing table_for(const RunDiff& diff) {
  return {.ranked = true, .tolerance = diff.options.threshold};
}

Section totals_section(const RunDiff& diff) {
  Listing table = table_for(diff);
  for (const TimeChange& row : diff.totals) {
    if (row.time(0) + row.time(1) == 0) continue;
    table.rows.push_back(row_of(row, kTotalNames[row.subject.total], "total", table.tolerance));
  }
  return {.question = "In all", .tables = {table}, .name = "Totals"};
}

// "proven, 40 times, on BARRIER and MARKER".
std::string outcome_text(const Finding& finding) {
  std::vector<std::string> counters;
  counters.reserve(finding.counters.size());
  for (const Counter counter : finding.counters) counters.emplace_back(counter_name(counter));
  std::string text =
      fmt::format("{}, {}", level_name(finding.level), counted(finding.count, "time"));
  if (!finding.command_types.empty()) text += ", on " + types_text(finding.command_types);
  if (!counters.empty() && counters.size() < kCounterCount) text += " (" + listed(counters) + ")";
  return text;
}

std::string finding_sentence(const FindingChange& change) {
  constexpr const char* kWords[] = {"New", "Gone", "Changed", "In both"};
  const auto [a, b] = change.sides;
  const Finding& finding = b != nullptr ? *b : *a;
  std::string text = fmt::format("{}: {}, {}.", kWords[static_cast<std::size_t>(change.kind)],
                                 change.rule, outcome_text(finding));
  if (change.kind == FindingChange::Kind::kChanged)
    text += " In A it was " + outcome_text(*a) + ".";
  if (a == nullptr || b == nullptr) text += " " + finding.message;
  if (change.tested_in_both) return text;
  return text + fmt::format(
                    " {} has too little evidence to show it, so the driver may not have "
                    "changed.",
                    a != nullptr ? "B" : "A");
}

std::string device_title(const RunDiff& diff, std::size_t pair, std::size_t side) {
  const std::optional<std::size_t>& index = diff.devices[pair][side];
  if (!index) return "";
  const Device& device = diff.sides[side].verdict.devices[*index].device;
  return device.driver.empty() ? device.name : device.name + ", driver " + device.driver;
}

Section device_section(const RunDiff& diff, std::size_t pair) {
  const std::string a = device_title(diff, pair, 0);
  const std::string b = device_title(diff, pair, 1);
  Section section{.question = pair_text(a, b), .name = "Device"};
  if (!diff.devices[pair][0]) section.question += " (only in B)";
  if (!diff.devices[pair][1]) section.question += " (only in A)";
  for (const FindingChange& change : diff.findings) {
    if (change.device == pair) section.say("finding", finding_sentence(change));
  }
  Listing& table = section.tables.emplace_back(table_for(diff));
  std::size_t described = 0;
  for (const TimeChange& row : diff.times) {
    if (!row.subject.kind || row.subject.kind->device != pair) continue;
    table.rows.push_back(
        row_of(row, row.subject.kind->label(), "kernel or command", table.tolerance));
    const std::vector<std::string> others = differences(row, diff);
    if (others.empty() || ++described > 2 * kRowsNamed) continue;
    section.say("differs",
                fmt::format("{} differs in {}.", phrase_of(row), fmt::join(others, "; ")));
  }
  return section;
}

Section regions_section(const RunDiff& diff) {
  Listing table = table_for(diff);
  for (const TimeChange& row : diff.regions) {
    table.rows.push_back(row_of(row, row.subject.region, "region", table.tolerance));
  }
  return {.question = "Device time by region", .tables = {table}, .name = "Regions"};
}

std::string remedy_sentence(const TimeChange& row, const RunDiff& diff) {
  const RatioEstimate estimate = row.estimate.value_or(RatioEstimate());
  const std::optional<double> least = estimate.detectable(diff.options.threshold);
  const std::optional<std::size_t> runs = estimate.runs_to_decide(diff.options.threshold);
  return fmt::format("{} is undecided: these runs could show no change{}. {}", phrase_of(row),
                     least ? " below " + times_text(1 + *least) : "",
                     runs ? fmt::format("About {} runs a side would settle it{}.", grouped(*runs),
                                        diff.options.out_of_time ? ": raise --max-time"
                                        : diff.options.paired    ? ""
                                                                 : ", if they are made by turns")
                          : "It takes a quieter machine, longer runs or another --threshold.");
}

// The ratio leaves out the slowest runs, which may be the program's doing and not the machine's.
void say_slow_runs(const RunDiff& diff, Section& section) {
  for (std::size_t side = 0; side < 2; ++side) {
    for (const TimeChange* row : diff.major()) {
      const std::vector<double> totals = row->sides[side].totals(row->measure());
      const auto slow =
          std::ranges::count_if(totals, [&](double time) { return time > 2 * row->time(side); });
      if (row->change != Change::kUnchanged || slow == 0) continue;
      section.say("slow-runs", fmt::format("In {} of {} runs of {}, {} took over twice as long as "
                                           "in a typical one. Those count as disturbed.",
                                           slow, totals.size(), "AB"[side], phrase_of(*row)));
      break;
    }
  }
}

Section reading_section(const RunDiff& diff) {
  Section section{.question = "How sure is this?", .name = "Noise"};
  section.say("noise", noise_sentence(diff));
  for (const TimeChange* row : diff.major()) {
    if (row->change != Change::kUndecided || section.answers.size() > kRowsNamed) continue;
    if (row->estimate && row->estimate->runs >= 3)
      section.say("undecided", remedy_sentence(*row, diff));
  }
  say_slow_runs(diff, section);
  const std::vector<const TimeChange*> rows = diff.gated();
  const auto explain = [&](bool TimeChange::*mark, const char* text) {
    if (std::ranges::any_of(rows, [&](auto* row) { return row->*mark; })) section.say("mark", text);
  };
  explain(&TimeChange::doubted,
          "Counters fell to 0, or changed while the host's waits did not. That is no change in "
          "speed: run `clwitness probe` on both drivers.");
  explain(&TimeChange::by_host,
          "(host): the counters cannot be used, so both sides show the host's time from the "
          "enqueue call to completion. That is an upper bound.");
  explain(&TimeChange::by_quartile,
          "(quartile): the totals are too noisy, so the ratio is that of the launches' lower "
          "quartile, times their number.");
  explain(&TimeChange::per_launch,
          "Only a part of some run is known. Two parts are compared by the mean time of a launch "
          "(each), and a part is never compared with a whole run.");
  return section;
}

std::vector<std::string> rows_that_are(Change change, const RunDiff& diff, bool with_factor) {
  std::vector<std::string> found;
  for (const TimeChange* row : with_factor ? diff.gated() : diff.major()) {
    if (row->change != change) continue;
    found.push_back(phrase_of(*row));
    if (with_factor && row->estimate) found.back() += " (" + times_text(row->estimate->ratio) + ")";
  }
  return found;
}

}  // namespace

std::string times_text(double ratio) {
  const double factor = std::max(ratio, 1 / ratio);
  if (factor >= 1.5) return fmt::format("{:.{}f} times", factor, factor < 10 ? 2 : 0);
  return fmt::format("{:.{}f}%", 100 * (factor - 1), factor < 1.1 ? 1 : 0);
}

std::optional<Ratio> shown_ratio(const std::optional<RatioEstimate>& estimate) {
  if (!estimate) return std::nullopt;
  return estimate->bounded() ? Ratio{estimate->ratio, estimate->low, estimate->high}
                             : Ratio{estimate->ratio};
}

std::vector<std::string> differences(const TimeChange& row, const RunDiff& diff) {
  const auto& [a, b] = row.sides;
  std::vector<std::string> found;
  if (a.subject == nullptr || b.subject == nullptr) return found;
  const auto add = [&](std::string_view name, const std::string& before, const std::string& after) {
    if (before != after) found.push_back(fmt::format("{} {} -> {}", name, before, after));
  };
  if (!row.per_launch) add("count", launches_text(a), launches_text(b));
  for (const auto& [name, before] : a.details->traits) {
    const auto after = b.details->traits.find(name);
    if (after == b.details->traits.end()) continue;
    add(name, first_few({before.begin(), before.end()}),
        first_few({after->second.begin(), after->second.end()}));
  }
  for (std::size_t pair = 0; row.subject.total == kWallTotal && pair < diff.devices.size();
       ++pair) {
    if (!diff.devices[pair][0] || !diff.devices[pair][1]) continue;
    add("device", device_title(diff, pair, 0), device_title(diff, pair, 1));
  }
  return found;
}

std::vector<std::string> slowdowns(const RunDiff& diff) {
  std::vector<std::string> found;
  for (const TimeChange* row : diff.gated()) {
    if (row->change != Change::kSlower) continue;
    found.push_back(phrase_of(*row) + " is " + change_text(*row, diff.options.threshold));
  }
  return found;
}

std::string diff_summary(const RunDiff& diff) {
  std::vector<std::string> sentences;
  const auto say = [&](const char* form, Change change) {
    const std::vector<std::string> rows = rows_that_are(change, diff, change <= Change::kFaster);
    if (!rows.empty()) sentences.push_back(fmt::format(fmt::runtime(form), first_few(rows)));
  };
  say("B is slower in {}.", Change::kSlower);
  say("B is faster in {}.", Change::kFaster);
  if (sentences.empty()) {
    const std::string same =
        "B is within " + times_text(1 + diff.options.threshold) + " of A in {}.";
    say(same.c_str(), Change::kUnchanged);
  }
  say("These runs cannot tell whether B differs in {}.", Change::kUndecided);
  if (sentences.empty()) sentences.emplace_back("No time can be compared.");
  if (const auto& [a, b] = diff.sides; a.failures() != b.failures()) {
    sentences.insert(sentences.begin(),
                     fmt::format("The sides did not do the same work: {:.4g} commands failed in a "
                                 "run of A, and {:.4g} in one of B.",
                                 a.failures(), b.failures()));
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

std::string noise_sentence(const RunDiff& diff) {
  const std::size_t a = diff.sides[0].runs.size();
  const std::size_t b = diff.sides[1].runs.size();
  if (std::max(a, b) < 3) {
    return "So few runs cannot show noise, so a change needs to be over 3 times, and in most "
           "launches. Record each side five times into its directory, or use `clwitness compare`.";
  }
  return fmt::format(
      "Times are of a typical run, from {} of A and {} of B. All intervals hold together with {} "
      "confidence.",
      counted(a, "run"), grouped(b), share_text(1 - kComparisonRisk));
}

Document diff_document(const RunDiff& diff) {
  const auto any = [&](Change change) { return !rows_that_are(change, diff, true).empty(); };
  Lead lead = {"B against A", "unchanged", diff_summary(diff)};
  if (any(Change::kSlower) || any(Change::kFaster)) {
    lead.state = any(Change::kSlower) ? "slower" : "faster";
    lead.tone = any(Change::kSlower) ? Tone::kBad : Tone::kGood;
  } else if (rows_that_are(Change::kUnchanged, diff, false).empty() ||
             !rows_that_are(Change::kUndecided, diff, false).empty()) {
    lead.state = "undecided";
  }
  Document document{.title = diff.options.paired ? "clwitness compare" : "clwitness diff",
                    .leads = {lead}};
  for (const Side& side : diff.sides) {
    const char* letter = &side == diff.sides.data() ? "A" : "B";
    document.notes.push_back(fmt::format(
        "{} is {}: {}, {} in {}.", letter, side.path, verdict_name(side.verdict.verdict),
        counted(side.verdict.commands.enqueued(), "command"), counted(side.runs.size(), "run")));
    for (const std::string& note : side.verdict.notes) {
      document.notes.push_back(fmt::format("{}: {}", letter, note));
    }
    const auto parts = std::ranges::count(side.runs, Run::Extent::kPart, &Run::extent);
    if (parts == 0 || parts == std::ssize(side.runs)) continue;
    document.notes.push_back(
        fmt::format("{}: left out as incomplete: {}.", letter, counted(parts, "run")));
  }
  if (!diff.options.selection.is_whole()) document.notes.push_back(diff.options.selection.note());
  if (const auto others = differences(diff.totals[kWallTotal], diff); !others.empty()) {
    document.notes.push_back(fmt::format("The sides differ in {}.", fmt::join(others, "; ")));
  }
  document.sections.push_back(totals_section(diff));
  for (std::size_t pair = 0; pair < diff.devices.size(); ++pair) {
    document.sections.push_back(device_section(diff, pair));
  }
  if (!diff.regions.empty()) document.sections.push_back(regions_section(diff));
  document.sections.push_back(reading_section(diff));
  return document;
}

}  // namespace clwitness
