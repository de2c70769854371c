#pragma once

#include <vector>

#include "tools/clock/offset_history.h"
#include "tools/clock/rate.h"

namespace clwitness {

// One clock of a device, which stamps some command types.
struct ClockDomain {
  std::optional<WrongRate> rate;
  // Two readings which show that it is not the first domain's clock.
  Conflict apart;
  OffsetHistory history;
};

// How the commands of one type are stamped.
struct TypeClocks {
  std::size_t domain = 0;
  // Counters that come from yet another clock than the domain's. Their offset is not followed.
  CounterMask split = 0;
};

struct ClockDomains {
  // The first is the kernels', if there are any.
  std::vector<ClockDomain> domains = {{}};
  std::vector<TypeClocks> types;  // by CommandKind::type_index
  // Counters that, for some type, lie too far from the rest for the clocks to be meant as one.
  CounterMask far_split = 0;

  TypeClocks of(const CommandKind& kind) const {
    return kind.type_index < types.size() ? types[kind.type_index] : TypeClocks{};
  }
};

// Finds the clocks, and their rates, in a sample of each type's commands. A second clock is
// reported only when its readings agree with each other. Histories are left empty.
ClockDomains find_clock_domains(std::vector<std::vector<CommandTimes>> by_type,
                                const ClockModel& clock);

// The conflict between the counters in `split` and the command's others, if each side alone is
// sound.
std::optional<Conflict> conflict_across(const CommandTimes& times, CounterMask split,
                                        const ClockModel& clock);

}  // namespace clwitness
