#include "tools/diagnoses/diagnoses.h"

namespace clwitness {

KernelIndex::KernelIndex(const Table& table) {
  for (const KernelFacts& facts : table.kernel_facts) {
    facts_.try_emplace({facts.device, facts.name, facts.program, facts.global_size}, facts);
    KernelFacts general = facts;
    general.global_size = general.suggested_local_size = {};
    facts_.try_emplace({facts.device, facts.name, facts.program, {}}, std::move(general));
  }
}

const KernelFacts* KernelIndex::facts_of(const Shape& shape) const {
  auto found = facts_.find({shape.queue.device, shape.name, shape.program, shape.global_size});
  if (found == facts_.end() || !shape.local_size.empty()) {
    found = facts_.find({shape.queue.device, shape.name, shape.program, {}});
  }
  return found != facts_.end() ? &found->second : nullptr;
}

}  // namespace clwitness
