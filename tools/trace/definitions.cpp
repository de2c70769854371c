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

std::string model_text(std::string_view bytes) {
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
  for (const v1::Clock& clock : process.clocks()) clocks_[clock.id()] = clock;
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
  Queue& model = queues_[queue.id()];
  model = {.id = queue.id(),
           .device = *device_index,
           .in_order = (queue.properties() & kOutOfOrderBit) == 0 && !order_unknown_,
           .order_unknown = order_unknown_,
           .refusal = queue.refusal()};
  if (v1::Queue::Profiling_IsValid(queue.profiling())) {
    model.profiling = static_cast<Queue::Profiling>(queue.profiling());
  }
  if (!queue.label().empty()) info_.queue_labels[queue.id()] = model_text(queue.label());
}

void Definitions::define(const v1::Thread& thread) {
  if (!thread.name().empty()) info_.thread_names[thread.id()] = model_text(thread.name());
}

void Definitions::define(const v1::KernelFacts& facts) {
  const auto index = device(facts.device());
  if (!index) return;
  table_.kernel_facts.push_back(
      {.device = *index,
       .name = model_text(facts.name()),
       .program = facts.program(),
       .max_group_size = facts.max_group_size(),
       .preferred_multiple = facts.preferred_multiple(),
       .local_memory =
           facts.has_local_memory() ? std::optional(facts.local_memory()) : std::nullopt,
       .private_memory =
           facts.has_private_memory() ? std::optional(facts.private_memory()) : std::nullopt,
       .compute_units = facts.compute_units(),
       .global_size = extent(facts.global_size()),
       .suggested_local_size = extent(facts.suggested_local_size())});
}

std::string_view Definitions::function(std::uint32_t number, Call::Kind kind) const {
  if (number == 0 && kind == Call::Kind::kFlush) return "clFlush";
  if (number == 0 && kind == Call::Kind::kFinish) return "clFinish";
  if (number == 0 && kind == Call::Kind::kWait) return "clWaitForEvents";
  if (number == 0 && kind == Call::Kind::kPoll) return "clGetEventInfo";
  const auto found = functions_.find(number);
  return found != functions_.end() ? std::string_view(found->second) : "an OpenCL call";
}

std::optional<std::uint32_t> Definitions::device(std::uint32_t id) const {
  const auto found = devices_.find(id);
  return found != devices_.end() ? std::optional(found->second) : std::nullopt;
}

ClockSnapshot Definitions::snapshot(HostTime before, HostTime after,
                                    const v1::ClockSnapshot& record) const {
  ClockSnapshot model{before, after, record.monotonic(), record.boottime(), record.realtime()};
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

const Shape& Definitions::shape(const v1::Shape& record, const v1::Kernel& kernel) {
  Shape model{.type = record.command_type(),
              .queue = queue(record.queue()),
              .blocking = record.blocking(),
              .host_clock_counters = record.host_clock_counters(),
              .inner = record.outer_queue() != 0,
              .function = std::string(function(record.function())),
              .name = kernel.name(),
              .program = kernel.program(),
              .build = kernel.build(),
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
  return table_.intern(std::move(model));
}

const Shape& Definitions::shape(const v1::TableRow& row) {
  // Most rows are like the last, and interning costs far more than this.
  const Shape* last = last_row_shape_;
  if (last != nullptr && last->queue == queue(row.queue()) && last->type == row.command_type() &&
      last->name == row.name() && last->bytes == row.bytes() &&
      std::ranges::equal(last->global_size, row.global_size()) &&
      std::ranges::equal(last->local_size, row.local_size())) {
    return *last;
  }
  last_row_shape_ = &table_.intern(Shape{.type = row.command_type(),
                                         .queue = queue(row.queue()),
                                         .event = Shape::Event::kProgram,
                                         .name = model_text(row.name()),
                                         .global_size = extent(row.global_size()),
                                         .local_size = extent(row.local_size()),
                                         .bytes = row.bytes()});
  return *last_row_shape_;
}

}  // namespace clwitness
