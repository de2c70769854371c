#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "layer/core/chunk_writer.h"

// What the layer writes, record by record. See the schema for the meaning of each field.
namespace clwitness::layer {

struct DeviceState;
struct QueueState;

// The most bytes of a record's body that has only numbers, and of the whole of such a record.
inline constexpr std::size_t kNumbersOnlyBound = 16 * kNumberBytes;
inline constexpr std::size_t kSmallRecordBound = ChunkWriter::record_bound(kNumbersOnlyBound);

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

// A record that has only numbers, each after its field.
void write_numbers(ChunkWriter& writer, int record, HostTime time,
                   std::initializer_list<std::pair<int, std::uint64_t>> numbers);

void write_process(ChunkWriter& writer, const Settings& settings, Source source,
                   const ProcessRecord& process);
void write_thread(ChunkWriter& writer);

// The most bytes that a device's record and a queue's take together.
std::size_t definitions_bound(const DeviceRecord& device);
void write_device(ChunkWriter& writer, HostTime time, const DeviceRecord& device);
void write_queue(ChunkWriter& writer, HostTime time, const QueueState& queue);
// Makes sure that a record of `following` bytes can name the device. A file may lack its first
// record: a ring overwrites it, and a forked child never had it.
void mention(ChunkWriter& writer, const DeviceState& device,
             std::size_t following = kSmallRecordBound);

void write_timer_sample(ChunkWriter& writer, CallTimes times, const DeviceState& device,
                        std::uint64_t device_time, std::uint64_t driver_host_time);
void write_query(ChunkWriter& writer, CallTimes times, const QueryRecord& query);

}  // namespace clwitness::layer
