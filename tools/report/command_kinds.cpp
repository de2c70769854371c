#include "tools/report/command_kinds.h"

#include "tools/model/kernel_name.h"

namespace clwitness {

std::uint32_t CommandKinds::number_of(const Shape* shape) {
  if (const auto found = recent_.find(shape); found != recent_.end()) return found->second;
  CommandKind kind{shape->queue.device, shape->type, shape->name};
  const bool named_or_odd = !kind.name.empty() || class_of(kind.type) == CommandClass::kOther;
  if (kinds_.size() >= kMaxKinds && named_or_odd && !numbers_.contains(kind)) {
    kind = {kind.device, kNdRangeKernel, kOtherKernels};
  }
  const auto [entry, is_new] = numbers_.emplace(kind, kinds_.size());
  if (is_new) {
    kinds_.push_back(kind);
    phrases_.push_back(kind.phrase());
  }
  constexpr std::size_t kRecentShapes = 1024;
  if (recent_.size() == kRecentShapes) recent_.clear();
  return recent_[shape] = entry->second;
}

}  // namespace clwitness
