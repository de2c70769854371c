#include "tests/unit/check/scenario.h"

namespace clwitness::test {

Command& Scenario::enqueue(CommandType type, std::int64_t duration, std::uint32_t queue,
                           const std::vector<CommandId>& wait_list) {
  Command& command = commands.emplace_back();
  command.id = commands.size() - 1;
  command.shape = &shapes_.emplace_back(
      Shape{.type = type,
            .command_class = class_of(type),
            .queue = {.id = queue, .in_order = in_order, .profiling = profiling},
            .event = Shape::Event::kProgram,
            .name = type == kNdRangeKernel ? kernel : ""});
  command.outcome = Outcome::kTimed;
  command.entered = now_ += about(kUs);
  const HostTime queued = now_ += about(2 * kUs);
  command.returned = now_ += about(3 * kUs);

  const HostTime submit = queued + about(kUs);
  HostTime start = submit + about(30 * kUs);
  if (in_order || class_of(type) == CommandClass::kSync)
    start = std::max(start, busy_until_[queue] + about(kUs));
  for (const CommandId awaited : wait_list) {
    command.has_wait_list = true;
    command.wait_list.push_back({awaited});
    start = std::max<HostTime>(start, commands[awaited].counters[kEnd].value - kEpoch + about(kUs));
  }
  const HostTime end = start + about(duration);
  busy_until_[queue] = std::max(busy_until_[queue], end);
  const HostTime times[] = {queued, submit, start, end, end};
  for (const Counter counter : kAllCounters) {
    command.counters[counter] = {.value = kEpoch + times[counter], .state = Reading::State::kValue};
  }
  items_.emplace_back(command.id);
  return command;
}

void Scenario::finish() {
  Call call{.kind = Call::Kind::kFinish, .entered = now_ += about(kUs)};
  for (const auto& [queue, until] : busy_until_) now_ = std::max(now_, until);
  call.returned = now_ += about(10 * kUs);
  for (; unfinished_ < commands.size(); ++unfinished_) {
    commands[unfinished_].seen_done = commands[unfinished_].implied_done = now_;
  }
  items_.emplace_back(call);
}

void Scenario::loop(int launches, std::int64_t duration, std::int64_t pause) {
  for (int i = 0; i < launches; ++i) {
    enqueue(kNdRangeKernel, duration);
    finish();
    sleep(about(pause));
  }
}

void Scenario::query(CommandId id, Counter counter, std::optional<Reading> answer) {
  items_.emplace_back(ProfilingQuery{.event = EventRef{id},
                                     .counter = counter,
                                     .answer = answer.value_or(commands[id].counters[counter]),
                                     .entered = now_ + 1,
                                     .returned = now_ + 2});
  now_ += 2;
}

void Scenario::snapshot(std::int64_t realtime_step, std::int64_t suspended) {
  const auto monotonic = static_cast<std::uint64_t>(kSecond + now_);
  items_.emplace_back(ClockSnapshot{now_, now_ + 100, monotonic, monotonic + suspended,
                                    kEpoch + now_ + suspended + realtime_step});
  now_ += 100;
}

void Scenario::read_timer(std::int64_t error) {
  items_.emplace_back(TimerSample{0, kEpoch + now_ + kUs + error, now_, now_ + 2 * kUs});
  now_ += 2 * kUs;
}

void Scenario::bend_clock(const std::function<DeviceTime(HostTime, DeviceTime)>& change) {
  for (Command& command : commands) {
    for (Reading& reading : command.counters) {
      reading.value = change(static_cast<HostTime>(reading.value - kEpoch), reading.value);
    }
  }
}

Table Scenario::table() const {
  Table table;
  table.info = {.process = {.source = Process::Source::kLayer},
                .devices = {device},
                .integrity = {.ending = Integrity::Ending::kClosed}};
  for (const Item& item : items_) {
    if (const auto* id = std::get_if<CommandId>(&item)) {
      Command command = commands[*id];
      command.shape = &table.intern(*command.shape);
      table.add(command);
    }
    if (const auto* call = std::get_if<Call>(&item)) table.add(*call);
    if (const auto* query = std::get_if<ProfilingQuery>(&item)) table.add(*query);
    if (const auto* clocks = std::get_if<ClockSnapshot>(&item)) table.snapshots.push_back(*clocks);
    if (const auto* sample = std::get_if<TimerSample>(&item))
      table.timer_samples.push_back(*sample);
  }
  return table;
}

void shift(Command& command, std::initializer_list<Counter> counters, std::int64_t amount) {
  for (const Counter counter : counters) command.counters[counter].value += amount;
}

void set_all(Command& command, DeviceTime value) {
  for (Reading& reading : command.counters) reading.value = value;
}

std::vector<std::string> rules_of(const FileVerdict& verdict) {
  std::vector<std::string> rules;
  for (const Finding& finding : verdict.findings) rules.push_back(finding.rule);
  return rules;
}

}  // namespace clwitness::test
