#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "layer/trace/chunk_writer.h"

// What the layer writes, record by record. See the schema for the meaning of each field.
namespace clwitness::layer {

struct CallTimes {
  HostTime entered = 0;
  HostTime returned = 0;
};

struct FunctionName {
  std::uint16_t number;
  const char* name;
};

struct DeviceRecord {
  std::uint32_t id = 0;
  std::string name;
  std::string vendor;
  std::string version;
  std::string driver_version;
  std::string platform_name;
  std::string platform_version;
  std::uint64_t type = 0;
  std::optional<std::uint64_t> timer_resolution;
};

struct QueueRecord {
  std::uint32_t id = 0;
  std::uint32_t device = 0;
  std::uint64_t properties = 0;
  Profiling profiling = Profiling::kOff;
  std::int32_t refusal = 0;
};

struct CallRecord {
  CallKind kind = CallKind::kOther;
  std::int32_t result = 0;
  std::uint32_t queue = 0;
  std::span<const EventId> events;
  std::int32_t status = 0;
  std::uint64_t repeats = 0;
};

inline constexpr std::size_t kCounters = 5;

struct Counters {
  std::size_t asked = 0;  // how many of the five were queried
  std::array<std::uint64_t, kCounters> values;
  std::array<std::int32_t, kCounters> results;
  std::uint32_t failed = 0;  // one bit a counter
  std::uint32_t unwritten = 0;
};

struct QueryRecord {
  EventId event = kUnknownEvent;
  std::uint32_t counter = 0;
  std::int32_t result = 0;
  std::optional<std::uint64_t> value;
};

// Longer lists of events are cut, which can only lose a dependency.
inline constexpr std::size_t kMaxListedEvents = 1024;

constexpr std::size_t body_bound_with_events(std::size_t events) {
  return (8 + std::min(events, kMaxListedEvents)) * kNumberBytes;
}

void write_process(ChunkWriter& writer, const Settings& settings, Source source,
                   std::span<const FunctionName> functions);
void write_thread(ChunkWriter& writer);
void write_clock_snapshot(ChunkWriter& writer);
void write_device(ChunkWriter& writer, const DeviceRecord& device);
void write_queue(ChunkWriter& writer, const QueueRecord& queue);
void write_timer_sample(ChunkWriter& writer, CallTimes times, std::uint32_t device,
                        std::uint64_t device_time, std::uint64_t driver_host_time);

// kUnknownEvent when the recording has stopped.
EventId write_enqueue(ChunkWriter& writer, CallTimes times, std::uint32_t shape,
                      std::int32_t result, std::span<const EventId> wait_list);
void write_completion(ChunkWriter& writer, HostTime seen, EventId event, std::int32_t status,
                      const Counters& counters);
void write_abandonment(ChunkWriter& writer, HostTime time, EventId event);
bool write_call(ChunkWriter& writer, CallTimes times, std::uint16_t function,
                const CallRecord& call);
void write_query(ChunkWriter& writer, CallTimes times, const QueryRecord& query);

}  // namespace clwitness::layer
