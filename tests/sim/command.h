#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "tests/sim/device_clock.h"
#include "tests/sim/script.h"

namespace clwitness::sim {

using Moments = std::array<Moment, kCounterCount>;
using Counters = std::array<std::uint64_t, kCounterCount>;

struct Device {
  Device(DeviceScript device_script, std::size_t index)
      : script(std::move(device_script)), clock(script, index) {}

  DeviceScript script;
  DeviceClock clock;
  Moment busy_until = 0;
  std::deque<Moments> recent;              // for `recycled`
  std::map<const Mode*, Counters> frozen;  // for `frozen`
};

struct Command;
using CommandPtr = std::shared_ptr<Command>;

// The order among the commands of one queue.
struct Lane {
  Device* device = nullptr;
  bool in_order = true;
  CommandPtr barrier;
  std::deque<CommandPtr> unfinished;
};

// A command or a user event. Nothing runs: once all that it waits for has a time, it gets one too.
struct Command {
  cl_command_type type = 0;
  Number duration = 0;
  Moment preparation = 0;        // spent before START, as on compiling a kernel at its first launch
  std::function<void()> effect;  // on memory; applied when the command gets its time
  bool on_host_clock = false;    // a command buffer on several queues

  Device* device = nullptr;  // null for a user event
  const Lane* lane = nullptr;
  std::vector<const Mode*> modes;
  std::vector<CommandPtr> wait_list;
  std::vector<CommandPtr> fences;  // what a barrier or a marker makes it wait for
  CommandPtr predecessor;          // on an in-order queue

  bool submitted = false;
  bool scheduled = false;
  cl_int failure = CL_SUCCESS;
  Moments moments{};
  Moment unhindered_start = 0;    // had it ignored its wait list and its fences
  Moment horizon = 0;             // when its successors may start
  Moment visible = 0;             // when the host can see it complete
  mutable Moment first_seen = 0;  // when a wait or a query first did

  std::optional<Moments> recycled;
  std::optional<Counters> counters;
  std::array<unsigned, kCounterCount> queries{};

  const Mode* mode(Mode::Kind kind) const {
    for (const Mode* candidate : modes) {
      if (candidate->kind == kind) return candidate;
    }
    return nullptr;
  }

  Moment strength(Mode::Kind kind) const {
    const Mode* found = mode(kind);
    return found ? static_cast<Moment>(found->strength) : 0;
  }

  bool only_orders() const { return type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER; }
  void see(Moment now) const { first_seen = first_seen != 0 ? first_seen : now; }
  bool done(Moment now) const { return scheduled && now >= visible; }
};

}  // namespace clwitness::sim
