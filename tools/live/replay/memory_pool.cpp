#include "tools/live/replay/memory_pool.h"

#include <algorithm>
#include <bit>

#include "tools/live/driver/operations.h"

namespace clwitness::live {
namespace {

constexpr Extent kLargestExtent = {1U << 31, 1U << 16, 1U << 16};
// What every device with images must accept.
constexpr Extent kLargestImage2d = {8192, 8192, 1};
constexpr Extent kLargestImage3d = {2048, 2048, 2048};
constexpr Extent kSpareImage = {1024, 1024, 1};
constexpr std::string_view kMemoryWasCut = "Some memory objects and transfers were made smaller.";

Extent inside(Extent extent, const Extent& limit) {
  for (std::size_t axis = 0; axis < 3; ++axis) extent[axis] = std::min(extent[axis], limit[axis]);
  return extent;
}

cl_mem_flags valid_memory_flags(std::uint64_t flags) {
  const auto one_of = [&](cl_mem_flags group) {
    return std::has_single_bit(flags & group) ? flags & group : 0;
  };
  const cl_mem_flags placement = (flags & CL_MEM_USE_HOST_PTR) != 0
                                     ? CL_MEM_USE_HOST_PTR
                                     : flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR);
  return placement | one_of(CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY) |
         one_of(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
}

PlanMemory substitute_for(const Memory& recorded) {
  PlanMemory memory = {.flags = valid_memory_flags(recorded.flags)};
  if (recorded.image_type == 0) {
    memory.extent[0] = std::min<std::size_t>(recorded.size, MemoryPool::kMaxObjectBytes);
    return memory;
  }
  memory.kind = PlanMemory::Kind::kImage;
  // Four channels, which every device has.
  memory.pixel_bytes = std::bit_floor(std::clamp(recorded.image_pixel_bytes, 4U, 16U));
  const bool solid = recorded.image_type == CL_MEM_OBJECT_IMAGE3D;
  memory.extent = halved_to(
      inside(bounded_extent(recorded.image_size), solid ? kLargestImage3d : kLargestImage2d),
      MemoryPool::kMaxObjectBytes / memory.pixel_bytes);
  return memory;
}

}  // namespace

Extent bounded_extent(const std::vector<std::uint64_t>& sizes) {
  Extent extent = {1, 1, 1};
  for (std::size_t axis = 0; axis < std::min(sizes.size(), extent.size()); ++axis) {
    extent[axis] = std::clamp<std::uint64_t>(sizes[axis], 1, kLargestExtent[axis]);
  }
  return extent;
}

void MemoryPool::provide(Action& action, const Shape& shape) {
  const Operation& operation = operation_for(action.type);
  const bool sized = operation.uses("region") || operation.uses("bytes");
  for (const PlanMemory::Kind kind : operation.memory) {
    const std::size_t position = action.memory.size();
    std::optional<std::size_t> index;
    if (kind != PlanMemory::Kind::kShared && position < shape.memory.size()) {
      index = own_object(shape.memory[position]);
    }
    // A copy within one object would overlap itself, since offsets are not recorded.
    const bool usable = index && (memory_[*index].kind == kind || !sized) &&
                        std::ranges::count(action.memory, *index) == 0;
    action.memory.push_back(usable ? *index : spare_object(kind, position));
  }
  if (!sized) return;
  const bool has_region = operation.uses("region") && !shape.region.empty();
  action.extent = has_region ? bounded_extent(shape.region) : bounded_extent({shape.bytes});
  const Extent recorded = action.extent;
  confine(action);
  if (action.extent != recorded) deviations_.changes.emplace(kMemoryWasCut);
}

std::optional<std::size_t> MemoryPool::own_object(const Memory& recorded) {
  if (recorded.id == 0 || recorded.size == 0) return std::nullopt;
  if (const auto known = own_.find(recorded.id); known != own_.end()) return known->second;
  const PlanMemory memory = substitute_for(recorded);
  if (own_.size() == kMaxObjects || own_bytes_ + memory.bytes() > kMaxTotalBytes) {
    deviations_.changes.insert("Memory objects past the limit were replaced by plain shared ones.");
    return std::nullopt;
  }
  if (recorded.size > kMaxObjectBytes) deviations_.changes.emplace(kMemoryWasCut);
  own_bytes_ += memory.bytes();
  memory_.push_back(memory);
  return own_[recorded.id] = memory_.size() - 1;
}

std::size_t MemoryPool::spare_object(PlanMemory::Kind kind, std::size_t position) {
  const auto [spare, is_new] = spares_.try_emplace({kind, position}, memory_.size());
  if (is_new) {
    memory_.push_back({.kind = kind, .flags = CL_MEM_READ_WRITE});
    if (kind == PlanMemory::Kind::kImage) {
      memory_.back().extent = kSpareImage;
      memory_.back().pixel_bytes = 4;
    }
  }
  return spare->second;
}

void MemoryPool::confine(Action& action) {
  std::size_t pixel_bytes = 1;
  for (const std::size_t index : action.memory) {
    if (memory_[index].kind != PlanMemory::Kind::kImage) continue;
    action.extent = inside(action.extent, memory_[index].extent);
    pixel_bytes = memory_[index].pixel_bytes;
  }
  for (const std::size_t index : action.memory) {
    PlanMemory& memory = memory_[index];
    if (memory.kind == PlanMemory::Kind::kImage) continue;
    if (std::ranges::any_of(spares_, [&](const auto& spare) { return spare.second == index; })) {
      const std::size_t needed = std::min(volume(action.extent), kMaxObjectBytes / pixel_bytes);
      memory.extent[0] = std::max(memory.extent[0], needed * pixel_bytes);
    }
    const std::size_t room = std::max<std::size_t>(memory.bytes() / pixel_bytes, 1);
    action.extent = halved_to(inside(action.extent, {room, room, room}), room);
  }
}

}  // namespace clwitness::live
