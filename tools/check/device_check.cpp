#include "tools/check/device_check.h"

#include <algorithm>

#include "tools/attribution/attribution.h"
#include "tools/clock/describe.h"
#include "tools/rules/precedence.h"

namespace clwitness {
namespace {

constexpr std::size_t kMaxTimerReadings = 128;

// A clean verdict must at least rule out a wrong unit.
bool bounds_the_unit(const ClockDescription& clock) {
  return clock.rate && clock.rate->low > clock.scale / 2 && clock.rate->high < clock.scale * 2;
}

std::string reason_for_doubt(const DeviceVerdict& device, const DeviceFacts& facts) {
  if (device.commands.timed == 0) return "No command was timed, so there was nothing to check.";
  if (!facts.commands_comparable()) {
    return "The tool that wrote this file moved the counters onto the host's clock, so each "
           "command "
           "was checked only against itself.";
  }
  if (device.clock.first_reading == 0) {
    return "Every counter is 0 or all ones. That looks like a placeholder, but it takes a longer "
           "run "
           "to prove it.";
  }
  if (device.clock.anchors.empty()) {
    return "No command has host times both before and after it, so only the counters' order was "
           "checked.";
  }
  return "Too few commands, or too close together, to tell whether the clock counts nanoseconds.";
}

}  // namespace

DeviceCheck::DeviceCheck(const DeviceFacts& facts)
    : facts_(facts),
      stream_(facts),
      readings_(facts.clocks.domains.size()),
      verdict_{.device = facts.device} {
  for (const Precedence& row : precedence_table()) {
    Rule* rule = rules_.emplace_back(row.rule->make(facts, rules_.size())).get();
    if (row.rule->examines) examining_.push_back(rule);
    if (row.rule->remembers) remembering_.push_back(rule);
  }
}

void DeviceCheck::Readings::add(const CommandTimes& times) {
  if (times.usable == 0) return;
  if (types.empty()) first = times.pin().value;
  if (std::ranges::find(types, times.label->type) == types.end())
    types.push_back(times.label->type);
  sample.add(times);
}

void DeviceCheck::examine(CheckedCommand& checked) {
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

  DomainReadings& readings = readings_[checked.clock.index];
  if (has(checked.split, kStart) && checked.duration_holds()) {
    CommandTimes execution = times;
    execution.usable = kDurationCounters;
    readings.executions.add(execution);
  }
  stream_.believe(checked);
  if (facts_.commands_comparable()) readings.own.add(times.only(~checked.split));
}

void DeviceCheck::on_query(const ProfilingQuery& query, const Command& command) {
  for (const auto& rule : rules_) rule->on_query(query, command);
}

void DeviceCheck::on_timer_sample(const TimerSample& sample) {
  if (timer_samples_++ % timer_stride_ != 0) return;
  timer_readings_.push_back({sample.device_time, sample.entered, sample.returned});
  if (timer_readings_.size() < kMaxTimerReadings) return;
  std::size_t position = 0;
  std::erase_if(timer_readings_, [&](const Stamp&) { return position++ % 2 == 1; });
  timer_stride_ *= 2;
}

bool DeviceCheck::finish() {
  const ClockModel clock = facts_.clock_of(facts_.clocks.domains[0]);
  const RunEnd end{readings_[0].own.sample.commands(), clock, timer_readings_, verdict_.notes};
  for (const auto& rule : rules_) rule->finish(end);
  return std::ranges::any_of(rules_, &Rule::needs_facts);
}

DeviceResult DeviceCheck::result(bool had_conflicts) {
  std::vector<Finding> findings = attribute(rules_);
  describe_clocks();
  verdict_.trust = ledger_.table(verdict_.clock.reading_error, findings);
  weigh_evidence(findings, had_conflicts);
  return {std::move(verdict_), std::move(findings)};
}

void DeviceCheck::describe_clocks() {
  const TickHistory::Observed& observed = facts_.ticks.observed();
  const std::uint64_t tick = observed.last > 0 ? observed.last : observed.divisor;
  for (std::size_t index = 0; index < readings_.size(); ++index) {
    const ClockDomain& domain = facts_.clocks.domains[index];
    const ClockModel model = facts_.clock_of(domain);
    const auto describe = [&](const Readings& readings, std::span<const Stamp> timer) {
      ClockDescription clock =
          describe_clock(readings.sample.commands(), timer, model, domain.history, facts_.process);
      clock.types = readings.types;
      clock.first_reading = readings.first;
      if (tick > 0 && !readings.types.empty()) clock.tick = model.span(0, tick);
      return clock;
    };
    const auto& [own, executions] = readings_[index];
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

void DeviceCheck::weigh_evidence(std::span<const Finding> findings, bool had_conflicts) {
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
    verdict_.notes.push_back(reason_for_doubt(verdict_, facts_));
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

}  // namespace clwitness
