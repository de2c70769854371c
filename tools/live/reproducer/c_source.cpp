#include "tools/live/reproducer/c_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "embedded_counter_fault.h"
#include "tools/check/rule_pages.h"
#include "tools/live/reproducer/c_calls.h"
#include "tools/live/reproducer/c_checks.h"
#include "tools/live/reproducer/c_template.h"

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

bool involves_complete(const Finding& finding) {
  return std::ranges::count(blamed_counters(finding), kComplete) > 0 ||
         std::ranges::count(finding.witness.stamps, kComplete, &WitnessStamp::counter) > 0;
}

std::string counter_mask(const std::vector<Counter>& counters) {
  std::string mask;
  for (const Counter counter : counters) {
    mask += fmt::format("{}1 << {}", mask.empty() ? "" : " | ", counter_name(counter));
  }
  return counters.size() == kCounterCount ? "~0" : mask;
}

}  // namespace

// Twice what the fault was seen in, for a faster machine or a little less luck.
std::uint64_t ShrunkFault::rounds() const {
  return std::max<std::uint64_t>(2 * shrunk.sighting.rounds, 4);
}

std::string c_source(const ShrunkFault& fault) {
  const Finding& finding = fault.finding();
  const Plan& plan = fault.shrunk.plan;
  const CCheck check = c_check(finding.witness.contradiction.value());
  const CCalls calls = c_calls(plan, fault.device, fault.speed);
  const std::vector<Counter> blamed = blamed_counters(finding);
  const bool complete = involves_complete(finding);
  const std::string constants = fmt::format(
      "enum {{ ROUNDS = {}, COMMANDS = {}, TOTAL = ROUNDS * COMMANDS, BLAMED = {} }};\n"
      "static int faults, COUNTERS = {};\n",
      fault.rounds(), plan.commands().size(), counter_mask(blamed), complete ? 5 : 4);
  return c_program(kEmbeddedCounter_fault,
                   {.purpose = fmt::format("show the profiling fault \"{}\"", finding.rule),
                    .file_name = fault.file_name,
                    .device = fault.device,
                    .defined = {"CHECKS_" + check.name, complete ? "READS_complete" : "",
                                blamed == std::vector{kComplete} ? "BLAMES_only_complete" : ""},
                    .included = {{"constants", constants},
                                 {"setup", calls.setup},
                                 {"round", calls.round},
                                 {"check", check.lines ? check.lines(plan) : ""}}});
}

}  // namespace clwitness::live
