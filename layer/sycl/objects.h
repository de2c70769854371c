#pragma once

#include <atomic>

#include "layer/core/handle_table.h"
#include "layer/core/queue_state.h"
#include "layer/sycl/call.h"

// What the recorder knows of the runtime's devices, queues and events.
namespace clwitness::layer::sycl {

struct Device : DeviceState {
  bool on_opencl() const { return record.backend == "opencl"; }

  Handle handle = nullptr;
  bool supports_profiling = false;
  bool shares_host_memory = false;
  // --serialize and --repair act beneath the runtime, so only the OpenCL recorder knows their
  // result.
  bool left_to_opencl = false;
  // How far the runtime takes the device's clock to be ahead of the driver's host clock.
  std::atomic<std::uint64_t> clock_offset{0};
  std::atomic<bool> has_clock_offset{false};
};

struct Queue : QueueState {
  Device* device = nullptr;
  bool takes_events = true;
  std::atomic<bool> taken{true};  // until a little after the last reference has gone
  // Its commands go into a graph, and do not run.
  std::atomic<bool> capturing{false};
};

struct EventEntry {
  EventId id;
  EventPlace held_at;  // nowhere unless the recorder has a reference
  SubmitTime submit;
  std::uint32_t references;  // the runtime's, and the recorder's
  std::uint32_t repeated_polls;
  std::uint8_t polled_status;
  Timing timing;

  EventPlace place() const { return held_at; }
};

inline HandleTable<EventEntry, 1 << 14> event_table;
inline HandleTable<Queue*, 1 << 12> queue_table;

// While a graph is being captured, any queue may join in unannounced.
inline std::atomic<std::uint32_t> open_captures{0};

// Defines it in the trace, the first time.
Device& learn_device(const Call& call, Handle handle);

// Its id is new, and the rest is for the caller to fill in.
Queue& make_queue(Device& device);
// Those of the past too.
inline GrowOnlyList<Queue> all_queues;

// Fills in the call's `events`, from its wait list.
void look_up_events(Call& call);

}  // namespace clwitness::layer::sycl
