#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "layer/trace/chunk_writer.h"

namespace clwitness::layer {

// One a name, never destroyed, so that its address stands for the name.
struct KernelName {
  std::string text;
  std::uint32_t number = 0;
};

inline constexpr std::size_t kMaxShapeMemory = 8;

// All that tells one shape from another. It has no padding, and is compared as bytes.
struct Shape {
  enum class Extents : std::uint8_t { kNone, kGlobal, kGlobalAndLocal, kRegion };

  std::uint32_t queue = 0;
  std::uint16_t function = 0;
  EventOrigin event = EventOrigin::kNone;
  bool blocking = false;
  std::uint16_t command_type = 0;
  bool succeeded = false;
  bool host_clock_counters = false;
  Extents extents = Extents::kNone;
  std::uint8_t dimensions = 0;
  std::uint16_t memory_count = 0;
  const KernelName* kernel = nullptr;
  std::array<std::uint64_t, 3> size{};  // the global size or the region
  std::array<std::uint64_t, 3> local_size{};
  std::uint64_t bytes = 0;
  std::uint64_t flags = 0;
  std::array<std::uint64_t, kMaxShapeMemory> memory_ids;  // the first `memory_count` count
};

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

  std::uint32_t find(const ChunkWriter& writer, const Shape& shape);

  // Writes the shape, leaving `following` bytes in the same chunk. Returns its slot, or kAbsent
  // once the recording has stopped.
  std::uint32_t add(ChunkWriter& writer, HostTime time, const Shape& shape,
                    std::span<const MemoryRecord> memory, std::size_t following);

 private:
  static constexpr std::size_t kMaxShapes = 512;

  void clear(const ChunkWriter& writer);
  std::uint16_t& index_entry(const Shape& shape);
  std::uint32_t kernel_slot(ChunkWriter& writer, const KernelName& kernel);

  std::uint64_t chunk_ = 0;
  std::uint32_t latest_ = 0;
  std::vector<Shape> shapes_;
  std::array<std::uint16_t, 2 * kMaxShapes> index_{};  // open addressing; slot + 1
  std::array<const KernelName*, 127> kernels_{};       // one-byte slot numbers
};

}  // namespace clwitness::layer
