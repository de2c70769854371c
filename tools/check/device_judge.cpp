#include "tools/check/device_judge.h"

#include <algorithm>

#include "tools/check/common_causes.h"
#include "tools/clock/describe.h"

namespace clwitness {
namespace {

constexpr std::size_t kMaxTimerReadings = 128;

// A clean verdict must at least rule out a wrong unit.
bool bounds_the_unit(const ClockDescription& clock) {
  return clock.rate && clock.rate->low > clock.scale / 2 && clock.rate->high < clock.scale * 2;
}

std::string reason_for_doubt(const DeviceVerdict& device) {
  if (device.commands.timed == 0) return "No command was timed, so there was nothing to check.";
  if (device.clock.first_reading == 0) {
    return "Every counter is 0 or all ones. That is hardly a time, but a longer run is needed to "
           "prove it.";
  }
  if (device.clock.anchors.empty()) {
    return "No command has host times both before and after it, so only the counters' order was "
           "checked.";
  }
  return "Too few commands, or too close together, to tell whether the clock counts nanoseconds.";
}

}  // namespace

DeviceJudge::DeviceJudge(Pass pass, const Device& device, const Process& process,
                         const SystemClocks& system_clocks, const Hindsight& hindsight)
    : pass_(pass),
      case_(device, process, system_clocks, hindsight),
      verdict_{.device = device},
      survey_(case_.clock, case_.resolution()) {
  for (const RuleEntry* entry : rule_registry()) {
    if (entry->make == nullptr) continue;
    if (pass == Pass::kSurvey && entry->stage == Stage::kTiming) continue;
    Rule* rule = rules_.emplace_back(entry->make(case_)).get();
    if (rule->examines) stages_.at(static_cast<std::size_t>(entry->stage)).push_back(rule);
    if (rule->remembers) remembering_.push_back(rule);
  }
  if (hindsight.course.seed) case_.track.add(*hindsight.course.seed, case_.clock);
}

CommandTimes DeviceJudge::times_of(const Command& command, const Label& label) const {
  CommandTimes times{.entered = command.entered,
                     .returned = case_.hindsight.batches_share_queued ? kNoTime : command.returned,
                     .done = command.seen_done,
                     .id = command.id,
                     .label = &label,
                     .thread = command.thread};
  // Without the flag, a driver that answers anyway promises nothing.
  const Queue::Profiling profiling = command.shape->queue.profiling;
  const bool profiled =
      profiling == Queue::Profiling::kAsked || profiling == Queue::Profiling::kForced;
  if (command.outcome != Outcome::kTimed || !profiled || command.shape->host_clock_counters) {
    return times;
  }
  CounterMask present = 0;
#pragma GCC unroll 5
  for (const Counter counter : kAllCounters) {
    times.values[counter] = command.counters[counter].value;
    if (command.counters[counter].has_value()) present |= bit(counter);
  }
  times.usable = present;
  return times;
}

void DeviceJudge::on_command(const Command& command, const Label& label) {
  verdict_.commands.add(command.outcome);
  verdict_.profiling_asked |= command.shape->queue.profiling == Queue::Profiling::kAsked;
  verdict_.profiling_forced |= command.shape->queue.profiling == Queue::Profiling::kForced;

  Subject subject{command, times_of(command, label)};
  const CounterMask present = subject.times.usable;
  if (present != 0) case_.gauge.add(subject.times);
  follow_jumps(command.id);
  examine(Stage::kScreening, subject);
  if (shares_batch_counters(subject.times))
    subject.set_aside(bit(kQueued) | bit(kSubmit) | bit(kStart));
  if (pass_ == Pass::kFirstLook) screened_.add(subject.times);
  examine(Stage::kSequence, subject);
  examine(Stage::kTiming, subject);
  if (case_.hindsight.course.queued_comes_late) subject.times.returned = kNoTime;
  for (Rule* rule : remembering_) rule->remember(subject);

  if (pass_ == Pass::kSurvey) return survey_.add(subject.times);
  ledger_.add(present, subject.times, case_.clock);
  if (subject.times.usable == 0) return;
  last_seen_ = std::max(last_seen_, command.seen_done);
  if (!first_reading_) first_reading_ = subject.times.pin().value;
  case_.track.add(subject.times.pin(), case_.clock);
  case_.believed.add(subject.times);
}

void DeviceJudge::examine(Stage stage, Subject& subject) {
  for (Rule* rule : stages_[static_cast<std::size_t>(stage)]) rule->examine(subject);
}

// A driver may time a whole batch once, and give those counters to each command in it.
bool DeviceJudge::shares_batch_counters(const CommandTimes& times) {
  if (!times.has_duration()) return false;
  const bool shares = previous_.values[kStart] == times.values[kStart] &&
                      previous_.values[kEnd] == times.values[kEnd] && previous_.usable != 0 &&
                      (!is_known(previous_.done) || previous_.done >= times.entered) &&
                      times.duration() > 0;
  batches_share_queued_ |= shares && has(times.usable, kQueued) &&
                           previous_.values[kQueued] == times.values[kQueued] &&
                           case_.clock.conflict(previous_.pin(), times.pin());
  previous_ = times;
  return shares;
}

void DeviceJudge::follow_jumps(CommandId id) {
  const std::vector<Jump>& jumps = case_.hindsight.course.jumps;
  for (; next_jump_ < jumps.size() && jumps[next_jump_].command <= id; ++next_jump_) {
    case_.track = {};
  }
}

void DeviceJudge::on_call(const Call& call) {
  for (const auto& rule : rules_) rule->on_call(call);
}

void DeviceJudge::on_query(const ProfilingQuery& query, const Label& label) {
  if (pass_ == Pass::kSurvey) return;
  for (const auto& rule : rules_) rule->on_query(query, label);
}

void DeviceJudge::on_timer_sample(const TimerSample& sample) {
  if (timer_samples_++ % timer_stride_ != 0) return;
  std::vector<Stamp>& readings = case_.timer_readings;
  readings.push_back({sample.device_time, sample.entered, sample.returned});
  if (readings.size() < kMaxTimerReadings) return;
  std::size_t position = 0;
  std::erase_if(readings, [&](const Stamp&) { return position++ % 2 == 1; });
  timer_stride_ *= 2;
}

DeviceVerdict DeviceJudge::conclude(std::vector<Finding>& findings, std::uint64_t host_origin) {
  case_.gauge.finish();
  verdict_.trust = ledger_.table(case_.clock.tolerance());
  const std::size_t first_finding = findings.size();
  Conclusions conclusions(verdict_, findings);
  for (const auto& rule : rules_) rule->conclude(conclusions);

  verdict_.clock = describe_clock(case_.believed.commands(), case_.timer_readings, case_.clock,
                                  case_.hindsight.course, host_origin);
  verdict_.clock.first_reading = first_reading_.value_or(0);
  const StepGauge::Observed& observed = case_.gauge.observed();
  const std::uint64_t step = observed.last > 0 ? observed.last : observed.divisor;
  if (step > 0 && first_reading_) verdict_.clock.step = case_.clock.span(0, step);

  const std::span own_findings = std::span(findings).subspan(first_finding);
  const SystemClocks& system_clocks = case_.clock.system_clocks();
  const bool undecided = case_.hindsight.had_conflicts && system_clocks.left_open() &&
                         verdict_on(own_findings, true) == Verdict::kClean;
  verdict_.enough_evidence = bounds_the_unit(verdict_.clock) && !undecided;
  verdict_.verdict = verdict_on(own_findings, verdict_.enough_evidence);
  if (undecided) {
    verdict_.notes.emplace_back(
        "Some counters contradict the host's clock. But the device reads a system clock, and the "
        "trace ends too abruptly to show that this was not stepped or suspended.");
  } else if (verdict_.verdict == Verdict::kInconclusive) {
    verdict_.notes.push_back(reason_for_doubt(verdict_));
  } else if (case_.hindsight.had_conflicts && !system_clocks.left_open() &&
             system_clocks.upset(0, last_seen_)) {
    verdict_.notes.emplace_back(
        "The system's clocks were stepped, slewed or suspended. Around those times the device's "
        "clock was excused as much.");
  }
  if (!verdict_.enough_evidence && case_.hindsight.course.jumps.empty()) {
    for (auto& [type, row] : verdict_.trust) {
      for (Trust& cell : row) {
        if (cell.state == Trust::State::kGood) cell.state = Trust::State::kNoEvidence;
      }
    }
  }
  return verdict_;
}

Hindsight DeviceJudge::first_lessons(const SystemClocks& system_clocks) {
  Hindsight lessons{.opening_steps = case_.gauge.measured_opening(),
                    .constants = case_.constants,
                    .batches_share_queued = batches_share_queued_,
                    .had_conflicts = verdict_.verdict >= Verdict::kSuspect};
  const ClockModel clock(case_.resolution(), case_.gauge, system_clocks);
  find_common_causes(screened_.commands(), clock, case_.resolution(), lessons);
  return lessons;
}

std::optional<Stamp> DeviceJudge::opening_reading() const {
  if (screened_.commands().empty()) return std::nullopt;
  return screened_.commands().front().pin();
}

ClockCourse DeviceJudge::course() {
  case_.gauge.finish();
  return survey_.finish();
}

}  // namespace clwitness
