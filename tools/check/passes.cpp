#include "tools/check/passes.h"

#include <deque>

#include "tools/base/parallel.h"
#include "tools/clock/offset_survey.h"
#include "tools/facts/fact_finder.h"

namespace clwitness {
namespace {

// Finds the history of each of a device's clocks.
class DeviceSurvey {
 public:
  explicit DeviceSurvey(const DeviceFacts& facts) : facts_(facts), stream_(facts) {
    for (const RunningClock& clock : stream_.clocks()) surveys_.emplace_back(clock.model);
  }

  void add(const Command& command) {
    if (!facts_.commands_comparable()) return;
    const TimedCommand timed = stream_.next(command);
    const bool after_gap =
        std::exchange(gaps_, command.gaps_before) != command.gaps_before || gaps_ % 2 == 1;
    // A command on another clock still shows that the device had work.
    for (std::size_t index = 0; index < surveys_.size(); ++index) {
      surveys_[index].add(timed.times.only(index == timed.clock.index ? ~timed.split : 0),
                          after_gap);
    }
  }

  OffsetHistory history(std::size_t domain) { return surveys_[domain].finish(); }

 private:
  const DeviceFacts& facts_;
  FactStream stream_;
  std::deque<OffsetSurvey> surveys_;
  std::uint32_t gaps_ = 0;
};

// One device through the passes. The first finds the facts, and meanwhile runs the rules as if the
// clock were a plain one. If nothing contradicts that, it is the only one.
class DevicePasses {
 public:
  DevicePasses(const Table& table, std::size_t device)
      : facts_(table, device), finder_(facts_), check_(facts_) {}

  void on_command(const Command& command) {
    if (survey_) survey_->add(command);
    if (!check_) return;
    CheckedCommand checked{check_->with_facts(command)};
    if (finder_) finder_->add(checked);
    check_->examine(checked);
  }

  DeviceCheck* check() { return check_ ? &*check_ : nullptr; }

  void end_pass(const SystemClocks& system_clocks, const Integrity& integrity) {
    if (finder_) {
      ClockDomains clocks = finder_->finish(system_clocks, integrity);
      const bool plain_clock = finder_->is_plain(clocks);
      finder_.reset();
      had_conflicts_ = check_->finish();
      if (plain_clock && !had_conflicts_) result = check_->result(false);
      check_.reset();
      facts_.clocks = std::move(clocks);
      if (!result) survey_.emplace(facts_);
    } else if (survey_) {
      for (std::size_t index = 0; index < facts_.clocks.domains.size(); ++index) {
        facts_.clocks.domains[index].history = survey_->history(index);
      }
      survey_.reset();
      check_.emplace(facts_);
    } else if (check_) {
      check_->finish();
      result = check_->result(had_conflicts_);
      check_.reset();
    }
  }

  std::optional<DeviceResult> result;

 private:
  DeviceFacts facts_;
  std::optional<FactFinder> finder_;
  std::optional<DeviceSurvey> survey_;
  std::optional<DeviceCheck> check_;
  bool had_conflicts_ = false;
};

void run_pass(const Table& table, std::deque<DevicePasses>& devices) {
  using Batch = std::vector<Command>;
  CommandId next = 0;
  const auto fill = [&](Batch& batch) {
    batch.resize(std::min<CommandId>(table.commands.size - next, 4096));
    for (Command& command : batch) command = table.command(next++);
    return next < table.commands.size;
  };
  pipeline<Batch>(fill, [&](const Batch& batch) {
    for (const Command& command : batch) {
      if (const CommandKind* kind = command.shape->kind) devices[kind->device].on_command(command);
    }
  });
  for (std::uint64_t index = 0; index < table.queries.size; ++index) {
    const ProfilingQuery query = table.query(index);
    if (!query.event || query.event->user_event || query.counter >= kCounterCount) continue;
    const Command command = table.command(query.event->id);
    if (command.shape->kind == nullptr) continue;
    if (DeviceCheck* check = devices[command.shape->queue.device].check()) {
      check->on_query(query, command);
    }
  }
  for (const TimerSample& sample : table.timer_samples) {
    if (DeviceCheck* check = devices[sample.device].check()) check->on_timer_sample(sample);
  }
}

}  // namespace

std::vector<DeviceResult> check_devices(const Table& table) {
  SystemClocks system_clocks;
  for (const ClockSnapshot& snapshot : table.snapshots) system_clocks.add(snapshot);
  std::deque<DevicePasses> devices;
  while (devices.size() < table.info.devices.size()) devices.emplace_back(table, devices.size());

  while (
      !std::ranges::all_of(devices, [](const auto& device) { return device.result.has_value(); })) {
    run_pass(table, devices);
    for (DevicePasses& device : devices) device.end_pass(system_clocks, table.info.integrity);
  }
  std::vector<DeviceResult> results;
  results.reserve(devices.size());
  for (DevicePasses& device : devices) results.push_back(std::move(*device.result));
  return results;
}

}  // namespace clwitness
