#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/clock/stamp.h"
#include "tools/model/command_set.h"
#include "tools/proof/contradiction.h"

namespace clwitness {

enum class Level : std::uint8_t { kAdvice, kSuspect, kProven };

std::string_view level_name(Level level);

// The few numbers that contradict each other.
struct Witness {
  // The subtraction, in words. Like Finding::message, it holds no text from the program.
  std::string argument;
  // When the argument compares a span, that span runs from the first stamp to the second.
  std::vector<WitnessStamp> stamps;
  std::optional<std::int64_t> device_ns;    // the span as the driver tells it
  std::optional<std::int64_t> host_min_ns;  // the least that the host allows
  std::optional<std::int64_t> host_max_ns;  // the most
  std::string file;
  std::uint64_t host_origin = 0;
  // Absent only in advice on the program's own mistakes.
  std::optional<Contradiction> contradiction;
};

// What a fault does to the counters that it touches.
enum class Effect : std::uint8_t {
  kWrong,
  kShifted,     // START and END moved together, away from the other counters
  kScaled,      // they are in the wrong unit
  kOtherClock,  // all are sound, but cannot be compared with those of some other commands
};

constexpr bool spoils_duration(Effect effect, CounterMask counters) {
  return (effect == Effect::kWrong || effect == Effect::kScaled) &&
         (counters & kDurationCounters) != 0;
}

// Commands of one type that a finding touches in the same way.
struct Coverage {
  CommandType type = 0;
  CounterMask counters = 0;
  Effect effect = Effect::kWrong;
  std::uint64_t count = 0;
  CommandSet commands;
};

// One cause, however many commands it touched.
struct Finding {
  std::string rule;
  Level level = Level::kAdvice;
  std::size_t device = 0;  // index into the devices of the verdict that holds the finding
  std::uint64_t count = 0;
  std::vector<CommandType> command_types;
  std::vector<Counter> counters;
  std::string message;
  std::string remedy;
  Witness witness;
  // Whether END - START of some command is wrong. It is not when START and END moved together.
  bool affects_durations = false;
  // The program's own mistake left it with no number, or a meaningless one.
  bool spoils_readings = false;
  // Known work showed it, and the commands that it covers do not.
  bool from_calibration = false;
  // For a wrong unit: what to multiply by, and its name ("125/3") when it is a known factor.
  std::optional<double> factor;
  std::string factor_name;
  // Set by --ignore: shown, but left out of the verdict.
  bool ignored = false;
  // The first few thousand commands touched, as examples. Only in a FileVerdict.
  std::vector<CommandId> commands;
  // All of them, for a finding against the driver.
  std::vector<Coverage> covers;
};

struct RulePage;

// A finding of that rule, which touches no command yet.
Finding finding_of(const RulePage& page);
void count_command(Finding& finding, const CommandKind& kind, CommandId id, CounterMask counters);
// The same, and covers its END - START as wrong.
void cover_duration(Finding& finding, const CommandKind& kind, CommandId id);
// Fills in `commands` from `covers`.
void list_covered_commands(Finding& finding);

// What durations are that need this factor: "2.0 times too small".
std::string factor_text(double factor);

inline bool is_ignored_fault(const Finding& finding) {
  return finding.ignored && finding.level != Level::kAdvice;
}

}  // namespace clwitness
