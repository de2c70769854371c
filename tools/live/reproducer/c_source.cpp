#include "tools/live/reproducer/c_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "embedded_counter_fault_c.h"
#include "tools/check/rule_pages.h"

namespace clwitness::live {
namespace {

// A contradiction among other counters is another fault, which must not keep this one alive in a
// bisection. A fault of the clock can show in any counter.
std::vector<Counter> blamed_counters(const Finding& finding) {
  const auto is_timer = [](const WitnessStamp& stamp) { return !stamp.command; };
  const bool any = finding.counters.empty() ||
                   std::ranges::any_of(finding.witness.stamps, is_timer) ||
                   rule_page(finding.rule).scope == RulePage::Scope::kClock;
  return any ? std::vector{kQueued, kSubmit, kStart, kEnd} : finding.counters;
}

std::string counter_mask(const std::vector<Counter>& counters) {
  std::string mask;
  for (const Counter counter : counters) {
    mask += fmt::format("{}1 << {}", mask.empty() ? "" : " | ", counter_name(counter));
  }
  return counters.size() == kCounterCount ? "~0" : mask;
}

}  // namespace

std::string c_source(const ShrunkFault& fault) {
  const auto& [plan, sighting, shown, runs] = fault.shrunk;
  const Finding& finding = sighting.finding;
  const CCheck check = c_check(finding.witness.contradiction.value());
  const std::vector<Counter> blamed = blamed_counters(finding);
  const bool complete =
      std::ranges::count(blamed, kComplete) > 0 ||
      std::ranges::count(finding.witness.stamps, kComplete, &WitnessStamp::counter) > 0;
  // Twice what the fault was seen in, for a faster machine or a little less luck.
  const std::uint64_t rounds = std::max<std::uint64_t>(2 * sighting.rounds, 4);
  CFilling filling = {.purpose = fmt::format("show the profiling fault \"{}\"", finding.rule),
                      .file_name = fault.file_name,
                      .device = fault.device,
                      .defined = {"CHECKS_" + check.name, complete ? "READS_complete" : "",
                                  blamed == std::vector{kComplete} ? "BLAMES_only_complete" : ""},
                      .values = {{"rounds", std::to_string(rounds)},
                                 {"commands", std::to_string(plan.commands().size())},
                                 {"blamed", counter_mask(blamed)},
                                 {"counters", complete ? "5" : "4"},
                                 {"check", check.lines ? check.lines(plan) : ""}}};
  spell_calls(plan, filling);
  return c_program(kEmbeddedCounter_fault_c, filling);
}

}  // namespace clwitness::live
