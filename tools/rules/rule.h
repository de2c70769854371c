#pragma once

#include <memory>
#include <span>
#include <type_traits>

#include "tools/facts/timed_command.h"
#include "tools/findings/device_text.h"
#include "tools/findings/rule_page.h"
#include "tools/rules/evidence.h"
#include "tools/rules/terms.h"

namespace clwitness {

// One command on its way through the rules.
struct CheckedCommand : TimedCommand {
  std::optional<std::size_t> blamed_by;  // the first rule to blame it
  // Set when START and END are in the wrong place, but their difference holds.
  Evidence::Group* shift = nullptr;
  std::int64_t shift_size = 0;  // at least, when the shift is only assumed

  bool duration_holds() const { return shift != nullptr || times.has_duration(); }
};

// What a rule may look at once the trace has been read.
struct RunEnd {
  // A sample of the believed readings of the first clock domain, and its model.
  std::span<const CommandTimes> believed;
  const ClockModel& clock;
  // Readings of clGetDeviceAndHostTimer. A rule removes those that it finds wrong.
  std::vector<Stamp>& timer_readings;
  std::vector<std::string>& notes;
};

// One rule's work on one device in one pass. A rule detects contradictions and words its finding.
// It knows no other rule, and sets no level: tools/attribution does the rest.
class Rule {
 public:
  Rule(const DeviceFacts& facts, std::size_t rank) : facts_(facts), rank_(rank) {}
  virtual ~Rule() = default;

  // Called for each command, in order of precedence.
  virtual void examine(CheckedCommand& /*checked*/) {}
  // Called once all rules have examined the command. What is still usable is believed.
  virtual void remember(const CheckedCommand& /*checked*/) {}
  virtual void finish(const RunEnd& /*end*/) {}

  // Whether what the first pass found could look different once the facts are known.
  virtual bool needs_facts() const { return !evidence.empty(); }

  // Sets the message, and whatever else differs from what the evidence and the page give.
  virtual void describe(Finding& finding) const = 0;

  Evidence evidence;

 protected:
  // Adds the command to the evidence, and keeps later rules from using these counters.
  Evidence::Group& blame(CheckedCommand& checked, Evidence::Symptom symptom);

  // The same for counters that are out of place by at least `size`. The command keeps its duration
  // if one shift of START and END explains that.
  Evidence::Group& blame_misplaced(CheckedCommand& checked, Evidence::Symptom symptom,
                                   bool shift_explains, std::int64_t size);

  const DeviceFacts& facts_;
  const std::size_t rank_;
};

// Whether START and END can move together to where START is `earliest` or later.
bool shift_explains(const TimedCommand& timed, const Stamp& earliest);

// Replaces the page's remedy when the finding leaves the durations of real work alone.
void narrow_remedy(Finding& finding);

struct RuleEntry {
  RulePage page;
  std::unique_ptr<Rule> (*make)(const DeviceFacts& facts, std::size_t rank);
  // To spare each command the calls that would do nothing.
  bool examines;
  bool remembers;
};

template <typename SomeRule>
constexpr RuleEntry rule_entry(const RulePage& page) {
  return {page,
          [](const DeviceFacts& facts, std::size_t rank) -> std::unique_ptr<Rule> {
            return std::make_unique<SomeRule>(facts, rank);
          },
          !std::is_same_v<decltype(&SomeRule::examine), decltype(&Rule::examine)>,
          !std::is_same_v<decltype(&SomeRule::remember), decltype(&Rule::remember)>};
}

}  // namespace clwitness
