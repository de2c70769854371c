#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "layer/core/chunk_writer.h"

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

// What the recorded APIs add to the process's record.
struct ProcessRecord {
  std::vector<FunctionName> functions;
  std::string loader;
  std::vector<std::string> other_layers;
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
  Api api = Api::kOpenCl;
  std::string backend;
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
  // Of builds, allocations and setup.
  std::uint64_t bytes = 0;
  std::uint64_t program = 0;
  std::string_view name;
};

inline constexpr std::size_t kCounters = 5;

struct QueryRecord {
  EventId event = kUnknownEvent;
  std::uint32_t counter = 0;
  std::int32_t result = 0;
  std::optional<std::uint64_t> value;
  std::optional<std::uint64_t> delivered;
};

void write_process(ChunkWriter& writer, const Settings& settings, Source source,
                   const ProcessRecord& process);
void write_thread(ChunkWriter& writer);
void write_clock_snapshot(ChunkWriter& writer);
// The most bytes that a device's record and a queue's take together.
std::size_t definitions_bound(const DeviceRecord& device);
void write_device(ChunkWriter& writer, HostTime time, const DeviceRecord& device);
void write_queue(ChunkWriter& writer, HostTime time, const QueueRecord& queue);
void write_timer_sample(ChunkWriter& writer, CallTimes times, std::uint32_t device,
                        std::uint64_t device_time, std::uint64_t driver_host_time);

void write_abandonment(ChunkWriter& writer, HostTime time, EventId event);
bool write_call(ChunkWriter& writer, CallTimes times, std::uint16_t function,
                const CallRecord& call);
void write_gap(ChunkWriter& writer, HostTime time, bool ended);
void write_skipped(ChunkWriter& writer, HostTime time, std::uint32_t shape, std::uint64_t count,
                   std::uint32_t thread);
void write_cluster(ChunkWriter& writer, CallTimes times, HostTime cost, bool waited,
                   std::uint32_t drained_queue);
void write_query(ChunkWriter& writer, CallTimes times, const QueryRecord& query);

}  // namespace clwitness::layer
