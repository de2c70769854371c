#pragma once

#include "tools/attribution/shift_check.h"
#include "tools/check/trust_ledger.h"
#include "tools/facts/fact_stream.h"
#include "tools/findings/device_verdict.h"

namespace clwitness {

struct DeviceResult {
  DeviceVerdict verdict;
  std::vector<Finding> findings;
};

// Runs the rules over one device's commands, in one pass.
class DeviceCheck {
 public:
  explicit DeviceCheck(const DeviceFacts& facts);

  // Each command goes through both, in turn.
  TimedCommand with_facts(const Command& command) { return stream_.next(command); }
  void examine(CheckedCommand& checked);

  void on_query(const ProfilingQuery& query, const Command& command);
  void on_timer_sample(const TimerSample& sample);

  // At the end of the trace. Returns whether the rules would like another pass with all facts.
  bool finish();
  // After finish(). `had_conflicts` tells whether an earlier pass, which excused nothing, had any.
  DeviceResult result(bool had_conflicts);

 private:
  // The believed readings of one clock.
  struct Readings {
    CommandSample sample;
    std::vector<CommandType> types;
    DeviceTime first = 0;

    void add(const CommandTimes& times);
  };
  struct DomainReadings {
    Readings own;
    Readings executions;  // START and END, of the types that have them from a second clock
  };

  void describe_clocks();
  void weigh_evidence(std::span<const Finding> findings, bool had_conflicts);

  const DeviceFacts& facts_;
  FactStream stream_;
  std::vector<std::unique_ptr<Rule>> rules_;
  std::vector<Rule*> examining_;
  std::vector<Rule*> remembering_;
  ShiftCheck shifts_;
  TrustLedger ledger_;
  std::vector<DomainReadings> readings_;  // by clock domain
  std::vector<Stamp> timer_readings_;
  std::uint64_t timer_samples_ = 0;
  std::uint64_t timer_stride_ = 1;
  HostTime last_seen_ = 0;
  DeviceVerdict verdict_;
};

}  // namespace clwitness
