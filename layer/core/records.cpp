#include "layer/core/records.h"

#include "layer/core/command_records.h"
#include "layer/core/queue_state.h"
#include "layer/os/process.h"

namespace clwitness::layer {
namespace {

std::array<std::pair<int, std::string_view>, 7> texts_of(const DeviceRecord& device) {
  using field::Device;
  return {{{Device::kName, device.name},
           {Device::kVendor, device.vendor},
           {Device::kVersion, device.version},
           {Device::kDriverVersion, device.driver_version},
           {Device::kPlatformName, device.platform_name},
           {Device::kPlatformVersion, device.platform_version},
           {Device::kBackend, device.backend}}};
}

std::size_t device_bound(const DeviceRecord& device) {
  std::size_t bound = kNumbersOnlyBound;
  for (const auto& [field, text] : texts_of(device)) bound += std::min(text.size(), kMaxTextBytes);
  return bound;
}

}  // namespace

void write_numbers(ChunkWriter& writer, int record, HostTime time,
                   std::initializer_list<std::pair<int, std::uint64_t>> numbers) {
  writer.append(record, time, kNumbersOnlyBound, [&](Encoder& out) {
    for (const auto& [field, number] : numbers) out.number(field, number);
  });
}

void write_process(ChunkWriter& writer, const Settings& settings, Source source,
                   const ProcessRecord& process) {
  using field::Process;
  constexpr std::size_t kFunctionBound = 64;
  constexpr std::uint32_t kHostClock = 1;
  std::vector<std::pair<int, std::string>> texts = {{Process::kProgram, os::program_name()},
                                                    {Process::kHost, os::host_name()},
                                                    {Process::kClwitnessVersion, CLWITNESS_VERSION},
                                                    {Process::kSystem, os::system_description()},
                                                    {Process::kLoader, process.loader}};
  for (const std::string& name : process.other_layers)
    texts.emplace_back(Process::kOtherLayers, name);
  std::size_t bound = 2 * kNumbersOnlyBound + process.functions.size() * kFunctionBound;
  for (const auto& [field, text] : texts) bound += kHeadBytes + text.size();

  writer.append(field::Record::kProcess, 0, bound, [&](Encoder& out) {
    out.number(Process::kSource, source);
    out.number(Process::kPid, os::process_id());
    out.number(Process::kParentPid, os::parent_process_id());
    if (settings.rank) out.present_number(Process::kRank, *settings.rank);
    if (settings.sample != 1) out.present_number(Process::kSample, settings.sample);
    out.number(Process::kSerialized, settings.serialize);
    out.number(Process::kRepaired, !settings.repair.empty());
    for (const auto& [field, text] : texts) out.text(field, text);
    if (settings.budget) out.present_number(Process::kBudget, *settings.budget);
    out.number(Process::kHostClock, kHostClock);
    out.nested(Process::kClocks, kNumbersOnlyBound, [&] {
      out.number(field::Clock::kId, kHostClock);
      out.text(field::Clock::kName, os::host_clock_name());
      out.number(field::Clock::kTick, os::host_tick());
    });
    for (const FunctionName& function : process.functions) {
      out.nested(Process::kFunctions, kFunctionBound, [&] {
        out.number(field::Function::kNumber, function.number);
        out.text(field::Function::kName, function.name);
      });
    }
  });
}

void write_thread(ChunkWriter& writer) {
  const std::string name = os::thread_name();
  writer.append(field::Record::kThread, os::now(), kNumbersOnlyBound, [&](Encoder& out) {
    out.number(field::Thread::kId, os::thread_id());
    out.text(field::Thread::kName, name);
  });
}

std::size_t definitions_bound(const DeviceRecord& device) {
  return ChunkWriter::record_bound(device_bound(device)) + kSmallRecordBound;
}

void write_device(ChunkWriter& writer, HostTime time, const DeviceRecord& device) {
  using field::Device;
  writer.append(field::Record::kDevice, time, device_bound(device), [&](Encoder& out) {
    out.number(Device::kId, device.id);
    for (const auto& [field, text] : texts_of(device)) out.text(field, text);
    out.number(Device::kType, device.type);
    out.number(Device::kApi, device.api);
    if (device.timer_resolution) {
      out.present_number(Device::kTimerResolution, *device.timer_resolution);
    }
  });
}

void write_queue(ChunkWriter& writer, HostTime time, const QueueState& queue) {
  using field::Queue;
  writer.append(field::Record::kQueue, time, kNumbersOnlyBound, [&](Encoder& out) {
    out.number(Queue::kId, queue.id);
    out.number(Queue::kDevice, queue.device_state->record.id);
    out.number(Queue::kProperties, queue.properties.load());
    out.number(Queue::kProfiling, queue.profiling.load());
    out.signed_number(Queue::kRefusal, queue.refusal);
  });
}

void mention(ChunkWriter& writer, const DeviceState& device, std::size_t following) {
  if (device.defined_in.load(std::memory_order_acquire) == writer.file().number()) return;
  if (writer.reserve(definitions_bound(device.record) + following)) {
    write_device(writer, 0, device.record);
  }
}

void write_timer_sample(ChunkWriter& writer, CallTimes times, const DeviceState& device,
                        std::uint64_t device_time, std::uint64_t driver_host_time) {
  using field::TimerSample;
  mention(writer, device);
  write_numbers(writer, field::Record::kTimerSample, times.returned,
                {{TimerSample::kDevice, device.record.id},
                 {TimerSample::kDuration, writer.duration(times)},
                 {TimerSample::kDeviceTime, device_time},
                 {TimerSample::kDriverHostTime, driver_host_time}});
}

void write_completion(ChunkWriter& writer, HostTime seen, EventId event, std::int32_t status,
                      const Counters& counters) {
  using field::Completion;
  writer.append(field::Record::kCompletion, seen, kNumbersOnlyBound, [&](Encoder& out) {
    std::uint64_t previous = writer.last_queued();
    std::uint32_t unwritten = 0;
    bool any_failed = false;
    out.number(Completion::kEvent, writer.reference_to(event));
    out.list(Completion::kCounters, counters.asked, [&](std::size_t i) -> std::uint64_t {
      if ((counters.absent >> i & 1) != 0) return 0;
      const std::uint64_t value = counters.values[i];
      const bool failed = counters.results[i] != 0;
      any_failed |= failed;
      if (!failed && value == Counters::kUnwritten) unwritten |= 1U << i;
      if (failed || value == Counters::kUnwritten) return 0;
      if (i == 0) writer.last_queued() = value;
      return protozero::encode_zigzag64(
          static_cast<std::int64_t>(value - std::exchange(previous, value)));
    });
    out.list(Completion::kResults, any_failed ? counters.asked : 0,
             [&](std::size_t i) { return protozero::encode_zigzag32(counters.results[i]); });
    out.number(Completion::kUnwritten, unwritten);
    out.number(Completion::kAbsent, counters.absent);
    out.signed_number(Completion::kStatus, status);
  });
}

void write_query(ChunkWriter& writer, CallTimes times, const QueryRecord& query) {
  using Field = field::ProfilingQuery;
  const HostTime time = times.returned;
  writer.append(field::Record::kProfilingQuery, time, kNumbersOnlyBound, [&](Encoder& out) {
    out.number(Field::kEvent, writer.reference_to(query.event));
    out.number(Field::kCounter, query.counter);
    out.number(Field::kDuration, writer.time() - times.entered);
    out.signed_number(Field::kResult, query.result);
    if (query.value) out.fixed(Field::kValue, *query.value);
    if (query.delivered) out.fixed(Field::kDelivered, *query.delivered);
  });
}

}  // namespace clwitness::layer
