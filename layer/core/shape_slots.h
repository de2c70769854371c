#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <vector>

#include "layer/core/queue_state.h"

namespace clwitness::layer {

inline constexpr std::size_t kMaxShapeMemory = 8;

// What a Kernel record says.
struct KernelName {
  std::string text;
  std::uint64_t program = 0;
  std::uint64_t build = 0;
  // A hash of the rest, which stands for the kernel in a Shape. Never 0.
  std::uint64_t key = 0;
};

// Only tables of a fixed size hold these, so a program may make kernels without end.
using SharedKernelName = std::shared_ptr<const KernelName>;

SharedKernelName make_kernel_name(std::string_view text, std::uint64_t program = 0,
                                  std::uint64_t build = 0);

// What a shape's sizes are, and how many there are.
struct Extents {
  enum Kind : std::uint16_t { kNone, kGlobal, kGlobalAndLocal, kRegion };

  Kind kind = kNone;
  std::uint16_t dimensions = 0;
};

// All that tells one shape from another. It has no padding, and is hashed as bytes.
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
  std::uint64_t kernel = 0;  // a KernelName::key
  std::uint32_t outer_queue = 0;
  Extents extents;
  Sizes size{};  // the global size or the region
  Sizes local_size{};
  std::uint64_t bytes = 0;
  std::uint64_t flags = 0;
  std::array<std::uint64_t, kMaxShapeMemory> memory_ids;  // the first `memory_count` count

  // A launch's sizes, either of which may be null.
  [[gnu::always_inline]] void set_range(std::uint32_t dimensions, const std::size_t* global,
                                        const std::size_t* local) {
    extents = {local != nullptr ? Extents::kGlobalAndLocal : Extents::kGlobal,
               static_cast<std::uint16_t>(std::min<std::size_t>(dimensions, size.size()))};
#pragma GCC unroll 3
    for (std::size_t i = 0; i < size.size(); ++i) {
      if (i == dimensions) break;
      if (global != nullptr) size[i] = global[i];
      if (local != nullptr) local_size[i] = local[i];
    }
  }

  std::uint64_t hash() const;
  // By fields: a wide load of bytes that were just stored one by one would stall.
  [[gnu::always_inline]] bool operator==(const Shape& other) const {
    std::uint64_t differences =
        (kernel ^ other.kernel) | (bytes ^ other.bytes) | (flags ^ other.flags);
#pragma GCC unroll 3
    for (std::size_t i = 0; i < size.size(); ++i) {
      differences |= (size[i] ^ other.size[i]) | (local_size[i] ^ other.local_size[i]);
    }
    return differences == 0 && queue == other.queue && function == other.function &&
           event == other.event && blocking == other.blocking &&
           command_type == other.command_type && failed == other.failed &&
           host_clock_counters == other.host_clock_counters && outer_queue == other.outer_queue &&
           extents.kind == other.extents.kind && extents.dimensions == other.extents.dimensions &&
           memory_count == other.memory_count &&
           (memory_count == 0 || std::equal(memory_ids.begin(), memory_ids.begin() + memory_count,
                                            other.memory_ids.begin()));
  }
};
static_assert(std::has_unique_object_representations_v<Shape>);

struct MemoryRecord {
  std::uint64_t size = 0;
  std::uint64_t flags = 0;
  std::uint32_t image_type = 0;
  std::array<std::uint64_t, 3> image_size{};
  std::uint32_t image_pixel_bytes = 0;
};

// What a shape refers to. It is needed only when the shape is new to the chunk.
struct ShapeDetails {
  const QueueState* queue = nullptr;
  SharedKernelName kernel;
  std::array<MemoryRecord, kMaxShapeMemory> memory;
};

// The shapes, kernel names and repeated definitions that a writer's current chunk holds.
class ShapeSlots {
 public:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  // The shape's slot, with room for `following` bytes in the same chunk; kAbsent once the recording
  // has stopped. If the chunk lacks the shape, `describe` is called to return its ShapeDetails.
  template <typename Describe>
  [[gnu::always_inline]] std::uint32_t slot_for(ChunkWriter& writer, HostTime time,
                                                const Shape& shape, std::size_t following,
                                                Describe describe) {
    if (!writer.reserve(following)) return kAbsent;
    if (latest_ != kAbsent && chunk_ == writer.chunks() && shapes_[latest_] == shape) {
      return latest_;
    }
    const std::uint32_t slot = search(writer, shape);
    return slot != kAbsent ? slot : add(writer, time, shape, describe(), following);
  }

  // As for a device, but once a chunk.
  void mention(ChunkWriter& writer, const QueueState& queue,
               std::size_t following = kSmallRecordBound);

 private:
  static constexpr std::size_t kMaxShapes = 512;

  std::uint32_t search(const ChunkWriter& writer, const Shape& shape);
  std::uint32_t add(ChunkWriter& writer, HostTime time, const Shape& shape,
                    const ShapeDetails& details, std::size_t following);
  void clear(const ChunkWriter& writer);
  std::uint16_t& index_entry(const Shape& shape);
  std::uint32_t kernel_slot(ChunkWriter& writer, const KernelName& kernel);

  std::uint64_t chunk_ = 0;
  std::uint32_t latest_ = kAbsent;
  std::vector<Shape> shapes_;
  std::array<std::uint16_t, 2 * kMaxShapes> index_{};  // open addressing; slot + 1
  std::array<std::uint32_t, 64> repeated_queues_{};
  std::array<std::uint64_t, 127> kernels_{};  // one-byte slot numbers
};

}  // namespace clwitness::layer
