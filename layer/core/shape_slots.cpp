#include "layer/core/shape_slots.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace clwitness::layer {
namespace {

constexpr std::size_t kMemoryBound = 9 * kNumberBytes;
constexpr std::size_t kShapeBound = 20 * kNumberBytes;
constexpr std::size_t kKernelBound = 3 * kNumberBytes + kTextFieldBytes;

// An image's region counts pixels, and a rectangle's counts bytes.
std::uint64_t bytes_of(const Shape& shape, std::span<const MemoryRecord> memory) {
  if (shape.extents.kind != Extents::kRegion) return shape.bytes;
  std::uint64_t unit = 1;
  for (const MemoryRecord& object : memory) {
    unit = std::max<std::uint64_t>(unit, object.image_pixel_bytes);
  }
  return unit * shape.size[0] * shape.size[1] * shape.size[2];
}

void encode_memory(Encoder& out, std::uint64_t id, const MemoryRecord& memory) {
  using field::Memory;
  out.nested(field::Shape::kMemory, kMemoryBound, [&] {
    out.number(Memory::kId, id);
    out.number(Memory::kSize, memory.size);
    out.number(Memory::kFlags, memory.flags);
    out.number(Memory::kImageType, memory.image_type);
    out.list(Memory::kImageSize, memory.image_type != 0 ? memory.image_size.size() : 0,
             [&](std::size_t i) { return memory.image_size[i]; });
    out.number(Memory::kImagePixelBytes, memory.image_pixel_bytes);
  });
}

void encode_shape(Encoder& out, const Shape& shape, std::span<const MemoryRecord> memory) {
  using Field = field::Shape;
  out.number(Field::kFunction, shape.function);
  out.number(Field::kCommandType, shape.command_type);
  out.number(Field::kQueue, shape.queue);
  out.number(Field::kEvent, shape.event);
  out.number(Field::kBlocking, shape.blocking);
  out.list(shape.extents.kind == Extents::kRegion ? Field::kRegion : Field::kGlobalSize,
           shape.extents.dimensions, [&](std::size_t i) { return shape.size[i]; });
  if (shape.extents.kind == Extents::kGlobalAndLocal) {
    out.list(Field::kLocalSize, shape.extents.dimensions,
             [&](std::size_t i) { return shape.local_size[i]; });
  }
  out.number(Field::kBytes, bytes_of(shape, memory));
  for (std::size_t i = 0; i < memory.size(); ++i)
    encode_memory(out, shape.memory_ids[i], memory[i]);
  out.number(Field::kFlags, shape.flags);
  out.number(Field::kHostClockCounters, shape.host_clock_counters);
  out.number(Field::kOuterQueue, shape.outer_queue);
}

}  // namespace

SharedKernelName make_kernel_name(std::string_view text, std::uint64_t program,
                                  std::uint64_t build) {
  const std::uint64_t key = XXH3_64bits_withSeed(text.data(), text.size(), program + build) | 1;
  return std::make_shared<const KernelName>(
      KernelName{std::string(text.substr(0, kMaxTextBytes)), program, build, key});
}

std::uint64_t Shape::hash() const {
  return XXH3_64bits(this, offsetof(Shape, memory_ids) + memory_count * sizeof memory_ids[0]);
}

void ShapeSlots::clear(const ChunkWriter& writer) {
  chunk_ = writer.chunks();
  latest_ = kAbsent;
  shapes_.clear();
  index_.fill(0);
  kernels_.fill(0);
  repeated_queues_.fill(0);
}

std::uint16_t& ShapeSlots::index_entry(const Shape& shape) {
  for (std::size_t place = shape.hash();; ++place) {
    std::uint16_t& entry = index_[place % index_.size()];
    if (entry == 0 || shapes_[entry - 1] == shape) return entry;
  }
}

std::uint32_t ShapeSlots::search(const ChunkWriter& writer, const Shape& shape) {
  if (chunk_ != writer.chunks()) clear(writer);

  const std::uint32_t entry = index_entry(shape);
  return latest_ = entry != 0 ? entry - 1 : kAbsent;
}

std::uint32_t ShapeSlots::kernel_slot(ChunkWriter& writer, const KernelName& kernel) {
  const std::uint32_t slot = kernel.key % kernels_.size() + 1;
  if (kernels_[slot - 1] == kernel.key) return slot;
  kernels_[slot - 1] = kernel.key;
  writer.append(field::Record::kKernel, 0, kKernelBound, [&](Encoder& out) {
    out.number(field::Kernel::kSlot, slot);
    out.text(field::Kernel::kName, kernel.text);
    if (kernel.program != 0) out.fixed(field::Kernel::kProgram, kernel.program);
    out.number(field::Kernel::kBuild, kernel.build);
  });
  return slot;
}

void ShapeSlots::mention(ChunkWriter& writer, const QueueState& queue, std::size_t following) {
  if (queue.defined_in.load(std::memory_order_acquire) == writer.file().number()) return;
  std::uint32_t& repeated = repeated_queues_[queue.id % repeated_queues_.size()];
  if (repeated == queue.id && writer.reserve(following) && chunk_ == writer.chunks()) return;
  const DeviceRecord& device = queue.device_state->record;
  if (!writer.reserve(definitions_bound(device) + following)) return;
  if (chunk_ != writer.chunks()) clear(writer);
  repeated = queue.id;
  write_device(writer, 0, device);
  write_queue(writer, 0, queue);
}

std::uint32_t ShapeSlots::add(ChunkWriter& writer, HostTime time, const Shape& shape,
                              const ShapeDetails& details, std::size_t following) {
  const auto memory = std::span(details.memory).first(shape.memory_count);
  const std::size_t bound = kShapeBound + memory.size() * kMemoryBound;
  const std::size_t room =
      ChunkWriter::record_bound(kKernelBound) + ChunkWriter::record_bound(bound) + following;
  if (!writer.reserve(room)) return kAbsent;
  if (details.queue != nullptr) mention(writer, *details.queue, room);
  if (chunk_ != writer.chunks() || shapes_.size() == kMaxShapes) clear(writer);

  const std::uint32_t slot = shapes_.size();
  shapes_.push_back(shape);
  index_entry(shape) = slot + 1;
  const std::uint32_t kernel = details.kernel ? kernel_slot(writer, *details.kernel) : 0;
  writer.append(field::Record::kShape, time, bound, [&](Encoder& out) {
    out.number(field::Shape::kSlot, slot);
    out.number(field::Shape::kKernel, kernel);
    encode_shape(out, shape, memory);
  });
  // Another thread may have revoked the chunk meanwhile.
  return latest_ = writer.reserve(following) ? slot : kAbsent;
}

}  // namespace clwitness::layer
