#pragma once

#include <memory>
#include <vector>

#include "tools/check/trust_ledger.h"
#include "tools/clock/clock_survey.h"
#include "tools/rules/rule.h"

namespace clwitness {

enum class Pass : std::uint8_t {
  // Judges without hindsight, which settles a trace with nothing wrong in its timing.
  kFirstLook,
  // Follows the clock's course, and judges nothing.
  kSurvey,
  kFinal,
};

// Takes one device's commands through the rules, in one pass over a trace.
class DeviceJudge {
 public:
  DeviceJudge(Pass pass, const Device& device, const Process& process,
              const SystemClocks& system_clocks, const Hindsight& hindsight);

  void on_command(const Command& command, const Label& label);
  void on_call(const Call& call);
  void on_query(const ProfilingQuery& query, const Label& label);
  void on_timer_sample(const TimerSample& sample);

  // Not after a survey. Appends the findings, without their device and file.
  DeviceVerdict conclude(std::vector<Finding>& findings, std::uint64_t host_origin);

  // After conclude() in the first look. `system_clocks` are those of the whole run.
  Hindsight first_lessons(const SystemClocks& system_clocks);
  // The first reading that is a time at all.
  std::optional<Stamp> opening_reading() const;
  bool in_doubt() const { return case_.in_doubt; }

  // After a survey.
  ClockCourse course();

 private:
  CommandTimes times_of(const Command& command, const Label& label) const;
  void examine(Stage stage, Subject& subject);
  bool shares_batch_counters(const CommandTimes& times);
  void follow_jumps(CommandId id);

  Pass pass_;
  DeviceCase case_;
  std::vector<std::unique_ptr<Rule>> rules_;
  std::array<std::vector<Rule*>, 3> stages_;
  std::vector<Rule*> remembering_;
  DeviceVerdict verdict_;
  TrustLedger ledger_;
  CommandSample screened_;
  ClockSurvey survey_;
  std::size_t next_jump_ = 0;
  std::optional<DeviceTime> first_reading_;
  HostTime last_seen_ = 0;
  CommandTimes previous_;
  bool batches_share_queued_ = false;
  std::uint64_t timer_samples_ = 0;
  std::uint64_t timer_stride_ = 1;
};

}  // namespace clwitness
