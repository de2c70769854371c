#include "tools/trace/definitions.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tools/base/text.h"
#include "tools/trace/framing.h"
#include "tools/trace/limits.h"

namespace clwitness {
namespace {

constexpr std::uint64_t kOutOfOrderBit = 1;
constexpr std::uint32_t kMaxFunction = 1023;
constexpr int kMaxDimensions = 3;
constexpr int kMaxMemoryObjects = 8;

std::vector<std::uint64_t> extent(const google::protobuf::RepeatedField<std::uint64_t>& sizes) {
  return {sizes.begin(), sizes.begin() + std::min(sizes.size(), kMaxDimensions)};
}

std::uint64_t in_nanoseconds(std::uint64_t reading, const v1::Clock& clock) {
  const std::uint64_t numerator = std::max<std::uint64_t>(clock.unit_numerator(), 1);
  const std::uint64_t denominator = std::max<std::uint64_t>(clock.unit_denominator(), 1);
  return reading / denominator * numerator + reading % denominator * numerator / denominator;
}

}  // namespace

std::string model_text(const std::string& bytes) {
  if (bytes.size() <= limits::kTextBytes) return valid_utf8(bytes);
  return fmt::format("{}...#{:08x}", valid_utf8(bytes.substr(0, limits::kTextBytes)),
                     static_cast<std::uint32_t>(seal_of(bytes)));
}

void Definitions::define(const v1::Process& process) {
  Process& model = info_.process;
  if (v1::Process::Source_IsValid(process.source())) {
    model.source = static_cast<Process::Source>(process.source());
  }
  model.pid = process.pid();
  model.program = model_text(process.program());
  model.host = model_text(process.host());
  if (process.has_rank()) model.rank = process.rank();
  if (process.has_sample()) model.sample = process.sample();
  model.system = model_text(process.system());
  model.loader = model_text(process.loader());
  for (const v1::Clock& clock : process.clocks()) {
    if (clocks_.size() < limits::kNames) clocks_[clock.id()] = clock;
  }
  if (const auto host = clocks_.find(process.host_clock()); host != clocks_.end()) {
    model.host_clock = model_text(host->second.name());
    model.host_tick = std::min(host->second.tick(), limits::kTimeSpan);
  }
  model.other_layers.clear();
  for (const std::string& layer : process.other_layers())
    model.other_layers.push_back(model_text(layer));
  if (process.has_budget()) model.budget = process.budget() / 1e4;
  order_unknown_ = process.table().order_unknown();
  model.serialized = process.serialized();
  model.repaired = process.repaired();
  model.table = {model_text(process.table().layout()), process.table().converted(),
                 std::min(process.table().rounding(), limits::kTimeSpan)};
  for (const v1::Process::Function& function : process.functions()) {
    if (function.number() > kMaxFunction) continue;
    functions_.try_emplace(function.number(), model_text(function.name()));
  }
}

void Definitions::define(const v1::Device& device) {
  if (devices_.contains(device.id())) return;
  if (devices_.size() == limits::kDevices) {
    info_.integrity.devices_left_out = true;
    return;
  }
  devices_.emplace(device.id(), info_.devices.size());
  Device& model = info_.devices.emplace_back();
  model.name = model_text(device.name());
  model.vendor = model_text(device.vendor());
  model.version = model_text(device.version());
  model.driver = model_text(device.driver_version());
  model.platform = model_text(device.platform_name());
  model.platform_version = model_text(device.platform_version());
  model.type = device.type();
  if (device.has_timer_resolution()) model.resolution = device.timer_resolution();
  if (v1::Api_IsValid(device.api())) model.api = static_cast<Api>(device.api());
  model.backend = model_text(device.backend());
}

void Definitions::define(const v1::Queue& queue) {
  const auto device_index = device(queue.device());
  if (!device_index || queue.id() == 0) return;
  Queue model = {.id = queue.id(),
                 .device = *device_index,
                 .in_order = (queue.properties() & kOutOfOrderBit) == 0 && !order_unknown_,
                 .order_unknown = order_unknown_,
                 .refusal = queue.refusal()};
  if (v1::Queue::Profiling_IsValid(queue.profiling())) {
    model.profiling = static_cast<Queue::Profiling>(queue.profiling());
  }
  if (!queue.label().empty()) {
    info_.queue_labels[queue.id()] = model_text(queue.label());
  }
  if (model == this->queue(model.id)) return;
  queues_[model.id] = model;
  ++queue_generation_;
}

void Definitions::define(const v1::Thread& thread) {
  if (!thread.name().empty()) {
    info_.thread_names[thread.id()] = model_text(thread.name());
  }
}

const std::string& Definitions::function(std::uint32_t number) const {
  static const std::string unnamed = "an OpenCL call";
  const auto found = functions_.find(number);
  return found != functions_.end() ? found->second : unnamed;
}

std::string_view Definitions::function(const v1::Call& call) const {
  if (call.function() != 0) return function(call.function());
  switch (call.kind()) {
    case v1::Call::KIND_FLUSH:
      return "clFlush";
    case v1::Call::KIND_FINISH:
      return "clFinish";
    case v1::Call::KIND_WAIT:
      return "clWaitForEvents";
    case v1::Call::KIND_POLL:
      return "clGetEventInfo";
    default:
      return function(0);
  }
}

std::optional<std::uint32_t> Definitions::device(std::uint32_t id) const {
  const auto found = devices_.find(id);
  return found != devices_.end() ? std::optional(found->second) : std::nullopt;
}

Queue Definitions::queue(std::uint32_t id) const {
  const auto found = queues_.find(id);
  return found != queues_.end() ? found->second : Queue{};
}

ClockSnapshot Definitions::snapshot(const v1::ClockSnapshot& record) const {
  ClockSnapshot model{.monotonic = record.monotonic(),
                      .boottime = record.boottime(),
                      .realtime = record.realtime()};
  for (const v1::ClockSnapshot::Reading& reading : record.readings()) {
    const auto found = clocks_.find(reading.clock());
    if (found == clocks_.end()) continue;
    const v1::Clock& clock = found->second;
    const std::uint64_t time = in_nanoseconds(reading.value(), clock);
    if (clock.kind() == v1::Clock::KIND_MONOTONIC) model.monotonic = time;
    if (clock.kind() == v1::Clock::KIND_BOOTTIME) model.boottime = time;
    if (clock.kind() == v1::Clock::KIND_REALTIME) model.realtime = time;
  }
  return model;
}

Shape Definitions::shape(const v1::Shape& record, const KernelSlot& kernel) {
  Shape model{.type = record.command_type(),
              .queue = queue(record.queue()),
              .blocking = record.blocking(),
              .host_clock_counters = record.host_clock_counters(),
              .inner = record.outer_queue() != 0,
              .function = function(record.function()),
              .name = kernel.name,
              .program = kernel.program,
              .build = kernel.build,
              .global_size = extent(record.global_size()),
              .local_size = extent(record.local_size()),
              .region = extent(record.region()),
              .bytes = record.bytes(),
              .flags = record.flags()};
  if (v1::Shape::Event_IsValid(record.event())) {
    model.event = static_cast<Shape::Event>(record.event());
  }
  if (const Queue outer = queue(record.outer_queue()); outer.id != 0 && model.queue.id != 0) {
    info_.device_beneath[outer.device] = model.queue.device;
  }
  for (int i = 0; i < std::min(record.memory_size(), kMaxMemoryObjects); ++i) {
    const v1::Memory& memory = record.memory(i);
    model.memory.push_back({memory.id(), memory.size(), memory.flags(), memory.image_type(),
                            extent(memory.image_size()), memory.image_pixel_bytes()});
  }
  return model;
}

std::optional<KernelFacts> Definitions::facts(const v1::KernelFacts& record) const {
  const auto index = device(record.device());
  if (!index) return std::nullopt;
  KernelFacts model{.device = *index,
                    .name = model_text(record.name()),
                    .program = record.program(),
                    .max_group_size = record.max_group_size(),
                    .preferred_multiple = record.preferred_multiple(),
                    .compute_units = record.compute_units(),
                    .global_size = extent(record.global_size()),
                    .suggested_local_size = extent(record.suggested_local_size())};
  if (record.has_local_memory()) model.local_memory = record.local_memory();
  if (record.has_private_memory()) model.private_memory = record.private_memory();
  return model;
}

Shape Definitions::shape(const v1::TableRow& row) {
  return {.type = row.command_type(),
          .queue = queue(row.queue()),
          .event = Shape::Event::kProgram,
          .name = model_text(row.name()),
          .global_size = extent(row.global_size()),
          .local_size = extent(row.local_size()),
          .bytes = row.bytes()};
}

}  // namespace clwitness
