#pragma once

#include <array>

#include "tools/model/call.h"
#include "tools/table/column.h"

namespace clwitness {

using TimeColumn = Column<HostTime, kNoTime>;

// Of `size` rows in order of time, the first that is not before `time`.
std::uint64_t first_row_from(const TimeColumn& times, std::uint64_t size, HostTime time);

inline constexpr CommandId kNoCommand = ~CommandId{0};

// The fields of Command, by CommandId.
struct CommandColumns {
  CommandId size = 0;

  Column<std::uint32_t> shape;
  Column<std::uint32_t> thread;
  Column<RegionId> region;
  Column<CallSiteId> call_site;
  Column<std::uint32_t> gaps_before;
  Column<std::uint32_t> odds;  // against its being timed, in sixteenths; see Timing::weight
  Column<Outcome> outcome;
  Column<std::int32_t> result;
  Column<std::int32_t> status;
  Column<bool> has_wait_list;
  Column<bool> shares_counters;
  Column<bool> first_launch;

  TimeColumn entered;
  TimeColumn returned;
  TimeColumn seen_done;
  TimeColumn implied_done;
  TimeColumn released;
  TimeColumn running_from;
  TimeColumn running_until;

  TimeColumn isolated_from;
  TimeColumn isolated_until;
  Column<std::int64_t> launch_cost;
  Column<std::int64_t> launch_cost_error;

  std::array<Column<DeviceTime>, kCounterCount> counter;
  Column<std::uint16_t> counter_states;  // two bits for each
  std::array<Column<std::int32_t>, kCounterCount> counter_error;

  Column<std::uint64_t> wait_list;  // its place among the table's lists of events
  // The next command that its queue accepted.
  Column<CommandId, kNoCommand> next_on_queue;

  using Readings = std::array<Reading, kCounterCount>;

  [[gnu::always_inline]] Reading reading(CommandId id, Counter which) const {
    const auto state = static_cast<Reading::State>(counter_states[id] >> 2 * which & 3);
    return {counter[which][id], state == Reading::State::kFailed ? counter_error[which][id] : 0,
            state};
  }
  void set_readings(CommandId id, const Readings& readings) {
    std::uint16_t states = 0;
#pragma GCC unroll 5
    for (const Counter which : kAllCounters) {
      const Reading& one = readings[which];
      if (one.state == Reading::State::kValue) counter[which].set(id, one.value);
      if (one.state == Reading::State::kFailed) counter_error[which].set(id, one.error);
      states |= static_cast<int>(one.state) << 2 * which;
    }
    counter_states.set(id, states);
  }
  void set_isolation(CommandId id, const Isolation& alone) {
    isolated_from.set(id, alone.began);
    isolated_until.set(id, alone.ended);
    launch_cost.set(id, alone.launch_cost);
    launch_cost_error.set(id, alone.launch_cost_error);
  }
};

// The fields of Call, in the order in which the calls returned.
struct CallColumns {
  std::uint64_t size = 0;

  Column<Call::Kind> kind;
  Column<std::uint32_t> function;  // a place among the table's texts
  Column<std::uint32_t> name;      // likewise
  Column<std::uint32_t> thread;
  Column<std::uint32_t> queue;
  Column<RegionId> region;
  Column<std::int32_t> result;
  Column<std::int32_t> status;
  TimeColumn entered;
  TimeColumn returned;
  Column<std::uint64_t> repeats;
  Column<std::uint64_t> events;  // as CommandColumns::wait_list
  Column<std::uint64_t> bytes;
  Column<std::uint64_t> program;
};

// The fields of ProfilingQuery, in the order in which the queries returned.
struct QueryColumns {
  std::uint64_t size = 0;

  Column<std::uint64_t, kNoCommand> event;
  Column<bool> user_event;
  Column<Counter> counter;
  Column<DeviceTime> answer;
  Column<Reading::State, Reading::State::kValue> answer_state;
  Column<std::int32_t> error;
  Column<bool> repaired;
  Column<DeviceTime> delivered;
  Column<std::uint32_t> thread;
  TimeColumn entered;
  TimeColumn returned;
};

}  // namespace clwitness
