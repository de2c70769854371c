#pragma once

#include "tools/base/parallel.h"
#include "tools/clock/command_sample.h"
#include "tools/facts/clock_domains.h"
#include "tools/facts/constants.h"
#include "tools/model/command_set.h"
#include "tools/table/table.h"

namespace clwitness {

// What holds for one device over a whole trace. During the first pass it is only what the trace
// states: one clock, which counts nanoseconds and never jumps.
struct DeviceFacts {
  DeviceFacts(const Table& trace, std::size_t device_index) : table(trace), index(device_index) {}

  // Another thread gathers the next rows meanwhile.
  template <typename Visit>
  void for_each_command(Visit visit) const {
    using Rows = std::vector<Command>;
    CommandId next = 0;
    const auto gather = [&](Rows& rows) {
      for (rows.clear(); next < table.commands.size && rows.size() < 4096; ++next) {
        const CommandKind* kind = table.shape_of(next).kind;
        if (kind != nullptr && kind->device == index) rows.push_back(table.command(next));
      }
      return next < table.commands.size;
    };
    pipeline<Rows>(gather, [&](const Rows& rows) { std::ranges::for_each(rows, visit); });
  }

  // A tool that moved the counters onto the host's clock may have moved each command differently.
  bool commands_comparable() const { return !process.table.converted; }

  // Counts nanoseconds, with the ticks of the run as a whole.
  ClockModel nominal_clock() const {
    ClockModel clock(device.resolution.value_or(0), process.host_tick + process.table.rounding,
                     system_clocks);
    clock.set_ticks(ticks.overall());
    return clock;
  }

  ClockModel clock_of(const ClockDomain& domain) const {
    return nominal_clock().scaled(domain.rate ? domain.rate->scale() : 1);
  }

  const Table& table;
  const std::size_t index;
  const Device& device = table.info.devices[index];
  const Process& process = table.info.process;
  SystemClocks system_clocks;
  TickHistory ticks{process.imported()};
  Constants constants;
  std::optional<ConstantFinder::Run> unchanging_end;
  // Commands whose QUEUED is that of a whole batch, and so says nothing about their own call.
  CommandSet shared_queued;
  ClockDomains clocks;
};

}  // namespace clwitness
