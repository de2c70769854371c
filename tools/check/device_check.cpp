#include "tools/check/device_check.h"

#include <algorithm>

#include "tools/attribution/attribution.h"
#include "tools/attribution/shift_check.h"
#include "tools/check/trust_ledger.h"
#include "tools/clock/describe.h"
#include "tools/facts/fact_finder.h"
#include "tools/facts/fact_stream.h"
#include "tools/rules/precedence.h"

namespace clwitness {
namespace {

// A clean verdict must at least rule out a wrong unit.
bool bounds_the_unit(const ClockDescription& clock) {
  return clock.rate && clock.rate->low > clock.scale / 2 && clock.rate->high < clock.scale * 2;
}

std::string why_inconclusive(const DeviceVerdict& device, const DeviceFacts& facts) {
  if (device.commands.timed == 0) return "No command was timed, so there was nothing to check.";
  if (!facts.commands_comparable()) {
    return "The tool that wrote this file moved the counters onto the host's clock, so each "
           "command was checked only against itself.";
  }
  if (device.clock.first_reading == 0) {
    return "Every counter is 0 or all ones. That looks like a placeholder, but it takes a longer "
           "run to prove it.";
  }
  if (device.clock.anchors.empty()) {
    return "No command has host times both before and after it, so only the counters' order was "
           "checked.";
  }
  return "Too few commands, or too close together, to tell whether the clock counts nanoseconds.";
}

// Evenly spaced, and few enough to compare each with all others.
std::vector<Stamp> timer_readings_of(const DeviceFacts& facts) {
  constexpr std::size_t kMost = 128;
  const std::vector<TimerSample>& all = facts.table.timer_samples;
  const std::size_t stride = std::ranges::count(all, facts.index, &TimerSample::device) / kMost + 1;
  std::vector<Stamp> readings;
  std::size_t seen = 0;
  for (const TimerSample& sample : all) {
    if (sample.device != facts.index || seen++ % stride != 0) continue;
    readings.push_back({sample.device_time, sample.entered, sample.returned});
  }
  return readings;
}

// The believed readings of one clock.
struct BelievedTimes {
  CommandSample sample;
  std::vector<CommandType> types;
  DeviceTime first = 0;

  void add(const CommandTimes& times) {
    if (times.usable == 0) return;
    if (types.empty()) first = times.first().value;
    const CommandType type = times.kind->type;
    if (std::ranges::find(types, type) == types.end()) types.push_back(type);
    sample.add(times);
  }
};

// One pass of the rules over a device's commands.
class RulePass {
 public:
  // `finder` sees each command before the rules do.
  RulePass(const DeviceFacts& facts, FactFinder* finder) : facts_(facts) {
    for (const Precedence& row : precedence_table()) {
      Rule* rule = rules_.emplace_back(row.rule->make(facts, rules_.size())).get();
      if (row.rule->examines) examining_.push_back(rule);
      if (row.rule->remembers) remembering_.push_back(rule);
    }
    facts.for_each_command([&](const Command& command) {
      CheckedCommand checked{stream_.next(command)};
      if (finder != nullptr) finder->add(checked);
      examine(checked);
    });
  }

  // Returns whether what the rules found could look different once all facts are known.
  bool finish() {
    const ClockModel clock = facts_.clock_of(facts_.clocks.domains[0]);
    const RunEnd end{believed_[0].own.sample.commands(), clock, timer_readings_, verdict_.notes};
    for (const auto& rule : rules_) rule->finish(end);
    return std::ranges::any_of(rules_, &Rule::needs_facts);
  }

  // After finish(). `had_conflicts` tells whether an earlier pass, which excused nothing, had any.
  DeviceVerdict result(bool had_conflicts, std::vector<Finding>& all_findings) {
    std::vector<Finding> findings = attribute(rules_);
    describe_clocks();
    verdict_.trust = ledger_.table(verdict_.clock.reading_error, findings);
    weigh_evidence(findings, had_conflicts);
    for (Finding& finding : findings) {
      all_findings.emplace_back(std::move(finding)).device = facts_.index;
    }
    return std::move(verdict_);
  }

 private:
  void examine(CheckedCommand& checked) {
    const Command& command = checked.command;
    verdict_.commands.add(command.outcome);
    verdict_.profiling_asked |= command.shape->queue.profiling == Queue::Profiling::kAsked;
    verdict_.profiling_forced |= command.shape->queue.profiling == Queue::Profiling::kForced;

    for (Rule* rule : examining_) rule->examine(checked);
    CommandTimes& times = checked.times;
    if (checked.clock.domain.history.late_queued) times.returned = kNoTime;
    for (Rule* rule : remembering_) rule->remember(checked);
    shifts_.add(checked);
    ledger_.add(checked.given, times, checked.clock.model);
    last_seen_ = std::max(last_seen_, command.seen_done);

    Believed& believed = believed_[checked.clock.index];
    if (has(checked.split, kStart) && checked.duration_holds()) {
      CommandTimes execution = times;
      execution.usable = kDurationCounters;
      believed.executions.add(execution);
    }
    stream_.believe(checked);
    if (facts_.commands_comparable()) believed.own.add(times.only(~checked.split));
  }

  void describe_clocks() {
    const TickHistory::Observed& observed = facts_.ticks.observed();
    const std::uint64_t tick = observed.last > 0 ? observed.last : observed.divisor;
    for (std::size_t index = 0; index < believed_.size(); ++index) {
      const ClockDomain& domain = facts_.clocks.domains[index];
      const ClockModel model = facts_.clock_of(domain);
      const auto describe = [&](const BelievedTimes& readings, std::span<const Stamp> timer) {
        ClockDescription clock = describe_clock(readings.sample.commands(), timer, model,
                                                domain.history, facts_.process);
        clock.types = readings.types;
        clock.first_reading = readings.first;
        if (tick > 0 && !readings.types.empty()) clock.tick = model.span(0, tick);
        return clock;
      };
      const auto& [own, executions] = believed_[index];
      if (!executions.types.empty()) {
        verdict_.other_clocks.emplace_back(describe(executions, {})).counters = kExecutionCounters;
      }
      if (index == 0) {
        verdict_.clock = describe(own, timer_readings_);
      } else {
        verdict_.other_clocks.push_back(describe(own, {}));
      }
    }
  }

  void weigh_evidence(std::span<const Finding> findings, bool had_conflicts) {
    const SystemClocks& system_clocks = facts_.system_clocks;
    const bool undecided =
        had_conflicts && system_clocks.left_open() && verdict_on(findings, true) == Verdict::kClean;
    verdict_.enough_evidence = bounds_the_unit(verdict_.clock) && !undecided;
    verdict_.verdict = verdict_on(findings, verdict_.enough_evidence);
    if (undecided) {
      verdict_.notes.emplace_back(
          "Some counters contradict the host's clock. But the device reads a system clock, and the "
          "trace ends too abruptly to show that this was not stepped or suspended.");
    } else if (verdict_.verdict == Verdict::kInconclusive) {
      verdict_.notes.push_back(why_inconclusive(verdict_, facts_));
    } else if (had_conflicts && !system_clocks.left_open() && system_clocks.upset(0, last_seen_)) {
      verdict_.notes.emplace_back(
          "The system's clocks were stepped, slewed or suspended. Around those times the device's "
          "clock was allowed the same error.");
    }
    if (verdict_.enough_evidence || !facts_.clocks.domains[0].history.jumps.empty()) return;
    for (auto& [type, row] : verdict_.trust) {
      for (Trust& cell : row) {
        if (cell.state == Trust::State::kGood) cell.state = Trust::State::kNoEvidence;
      }
    }
  }

  struct Believed {
    BelievedTimes own;
    BelievedTimes executions;  // START and END, of the types that have them from a second clock
  };

  const DeviceFacts& facts_;
  FactStream stream_{facts_};
  std::vector<std::unique_ptr<Rule>> rules_;
  std::vector<Rule*> examining_;
  std::vector<Rule*> remembering_;
  ShiftCheck shifts_;
  TrustLedger ledger_;
  std::vector<Believed> believed_{facts_.clocks.domains.size()};  // by clock domain
  std::vector<Stamp> timer_readings_ = timer_readings_of(facts_);
  HostTime last_seen_ = 0;
  DeviceVerdict verdict_{.device = facts_.device};
};

}  // namespace

// The first pass finds the facts, and meanwhile runs the rules as if the clock were a plain one.
DeviceVerdict check_device(const Table& table, std::size_t device, std::vector<Finding>& findings) {
  DeviceFacts facts(table, device);
  FactFinder finder(facts);
  std::optional<RulePass> pass(std::in_place, facts, &finder);
  ClockDomains clocks = finder.finish();
  const bool had_conflicts = pass->finish();
  if (had_conflicts || !finder.is_plain(clocks)) {
    pass.reset();
    facts.clocks = std::move(clocks);
    find_histories(facts);
    pass.emplace(facts, nullptr).finish();
  }
  return pass->result(had_conflicts, findings);
}

}  // namespace clwitness
