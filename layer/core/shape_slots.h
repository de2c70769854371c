#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "layer/core/chunk_writer.h"

namespace clwitness::layer {

// One a name, never destroyed, so that its address stands for the name.
struct KernelName {
  std::string text;
  std::uint32_t number = 0;
};

inline constexpr std::size_t kMaxShapeMemory = 8;

// What a shape's sizes are, and how many there are.
struct Extents {
  enum Kind : std::uint32_t { kNone, kGlobal, kGlobalAndLocal, kRegion };

  Kind kind = kNone;
  std::uint32_t dimensions = 0;
};

// All that tells one shape from another. It has no padding, and is compared as bytes.
struct Shape {
  using Sizes = std::array<std::uint64_t, 3>;

  std::uint32_t queue = 0;
  std::uint16_t function = 0;
  EventOrigin event = EventOrigin::kNone;
  bool blocking = false;
  std::uint32_t command_type = 0;
  bool failed = false;
  bool host_clock_counters = false;
  std::uint16_t memory_count = 0;
  const KernelName* kernel = nullptr;
  Extents extents;
  Sizes size{};  // the global size or the region
  Sizes local_size{};
  std::uint64_t bytes = 0;
  std::uint64_t flags = 0;
  std::array<std::uint64_t, kMaxShapeMemory> memory_ids;  // the first `memory_count` count

  std::size_t used_bytes() const {
    return offsetof(Shape, memory_ids) + memory_count * sizeof memory_ids[0];
  }
  bool operator==(const Shape& other) const { return std::memcmp(this, &other, used_bytes()) == 0; }
};
static_assert(sizeof(void*) != 8 || std::has_unique_object_representations_v<Shape>);

struct MemoryRecord {
  std::uint64_t size = 0;
  std::uint64_t flags = 0;
  std::uint32_t image_type = 0;
  std::array<std::uint64_t, 3> image_size{};
  std::uint32_t image_pixel_bytes = 0;
};

// The shapes and kernel names that a writer's current chunk holds.
class ShapeSlots {
 public:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  std::uint32_t find(const ChunkWriter& writer, const Shape& shape) {
    const bool repeated =
        latest_ != kAbsent && chunk_ == writer.chunks() && shapes_[latest_] == shape;
    return repeated ? latest_ : search(writer, shape);
  }

  // Writes the shape, leaving `following` bytes in the same chunk. Returns its slot, or kAbsent
  // once the recording has stopped.
  std::uint32_t add(ChunkWriter& writer, HostTime time, const Shape& shape,
                    std::span<const MemoryRecord> memory, std::size_t following);

 private:
  static constexpr std::size_t kMaxShapes = 512;

  std::uint32_t search(const ChunkWriter& writer, const Shape& shape);
  void clear(const ChunkWriter& writer);
  std::uint16_t& index_entry(const Shape& shape);
  std::uint32_t kernel_slot(ChunkWriter& writer, const KernelName& kernel);

  std::uint64_t chunk_ = 0;
  std::uint32_t latest_ = kAbsent;
  std::vector<Shape> shapes_;
  std::array<std::uint16_t, 2 * kMaxShapes> index_{};  // open addressing; slot + 1
  std::array<const KernelName*, 127> kernels_{};       // one-byte slot numbers
};

}  // namespace clwitness::layer
