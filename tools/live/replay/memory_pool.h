#pragma once

#include <map>
#include <optional>
#include <utility>

#include "tools/live/plan/plan.h"
#include "tools/model/command.h"

namespace clwitness::live {

// A recorded size, with no side 0 and a volume that cannot overflow.
Extent bounded_extent(const std::vector<std::uint64_t>& sizes);

// Gives recorded commands substitute memory, within fixed limits whatever the trace says.
class MemoryPool {
 public:
  static constexpr std::size_t kMaxObjectBytes = 128 << 20;
  static constexpr std::size_t kMaxTotalBytes = 512 << 20;
  static constexpr std::size_t kMaxObjects = 1024;

  MemoryPool(std::vector<PlanMemory>& memory, Deviations& deviations)
      : memory_(memory), deviations_(deviations) {}

  // Sets the action's memory, and its extent to one that lies inside that memory.
  void provide(Action& action, const Shape& shape);

 private:
  std::optional<std::size_t> own_object(const Memory& recorded);
  std::size_t spare_object(PlanMemory::Kind kind, std::size_t position);
  void confine(Action& action);

  std::vector<PlanMemory>& memory_;
  Deviations& deviations_;
  std::map<std::uint64_t, std::size_t> own_;  // by recorded id
  std::size_t own_bytes_ = 0;
  // For commands whose memory is unknown or past the limits. They grow as needed.
  std::map<std::pair<PlanMemory::Kind, std::size_t>, std::size_t> spares_;
};

}  // namespace clwitness::live
