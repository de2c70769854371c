#include "tools/rules/evidence.h"

#include "tools/proof/verify.h"

namespace clwitness {

const Contradiction* Evidence::best_contradiction() const {
  const Contradiction* best = nullptr;
  std::pair<bool, std::int64_t> best_rank;
  for (const auto& [kind, group] : groups) {
    if (!group.contradiction) continue;
    const std::pair rank(verify(*group.contradiction), group.strength);
    if (best != nullptr && rank <= best_rank) continue;
    best = &*group.contradiction;
    best_rank = rank;
  }
  return best;
}

}  // namespace clwitness
