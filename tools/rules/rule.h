#pragma once

#include <memory>
#include <type_traits>

#include "tools/model/observer.h"
#include "tools/rules/conclusions.h"
#include "tools/rules/device_case.h"
#include "tools/rules/rule_page.h"

namespace clwitness {

// One command on its way through the rules.
struct Subject {
  const Command& command;
  // `usable` shrinks as rules explain readings, so that one cause gives one finding.
  CommandTimes times;
  CounterMask accused = 0;

  const Shape& shape() const { return *command.shape; }
  bool usable(Counter counter) const { return has(times.usable, counter); }

  // Keeps later rules from using these readings.
  void set_aside(CounterMask counters) { times.usable &= ~counters; }

  void accuse(CounterMask counters, Tally& tally) {
    set_aside(counters);
    accused |= counters;
    tally.add(times.id, *times.label, counters);
  }
};

// One rule's work on one device of one trace.
class Rule {
 public:
  explicit Rule(DeviceCase& device_case) : case_(device_case), clock_(device_case.clock) {}
  virtual ~Rule() = default;

  // Called for each command, in the order of the registry.
  virtual void examine(Subject& /*subject*/) {}
  // Called once all rules have examined the command. What is still usable is believed.
  virtual void remember(const Subject& /*subject*/) {}
  virtual void on_call(const Call& /*call*/) {}
  virtual void on_query(const ProfilingQuery& /*query*/, const Label& /*label*/) {}
  // Called at the end, in the order of the registry.
  virtual void conclude(Conclusions& conclusions) = 0;

  // Set by make_rule, to spare each command the calls that would do nothing.
  bool examines = true;
  bool remembers = true;

 protected:
  DeviceCase& case_;
  const ClockModel& clock_;
};

enum class Stage : std::uint8_t {
  kScreening,  // finds readings that are no times at all
  kSequence,   // needs no knowledge of where the clock stands
  kTiming,
};

struct RuleEntry {
  RulePage page;
  Stage stage = Stage::kTiming;
  // Null for a rule whose findings come from tools/durations.
  std::unique_ptr<Rule> (*make)(DeviceCase& device_case) = nullptr;
};

template <typename SomeRule>
std::unique_ptr<Rule> make_rule(DeviceCase& device_case) {
  auto rule = std::make_unique<SomeRule>(device_case);
  rule->examines = !std::is_same_v<decltype(&SomeRule::examine), decltype(&Rule::examine)>;
  rule->remembers = !std::is_same_v<decltype(&SomeRule::remember), decltype(&Rule::remember)>;
  return rule;
}

// Causes come before their consequences.
std::span<const RuleEntry* const> rule_registry();

}  // namespace clwitness
