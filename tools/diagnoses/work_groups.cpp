#include <cmath>
#include <numeric>

#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

double product_of(std::span<const std::uint64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies<double>());
}

// The largest group of at most `limit` items that divides the size in each dimension.
std::uint64_t largest_group(std::span<const std::uint64_t> sizes, std::uint64_t limit) {
  if (sizes.empty()) return 1;
  std::uint64_t best = 1;
  for (std::uint64_t side = std::min(limit, sizes[0]); side > 0 && best < limit; --side) {
    if (sizes[0] % side != 0) continue;
    best = std::max(best, side * largest_group(sizes.subspan(1), limit / side));
    if (sizes.size() == 1) break;
  }
  return best;
}

// Either of the driver's `facts` may be null. `suggestion` has those for this global size.
WorkGroups work_groups(const Shape& shape, bool cpu, const KernelFacts* facts,
                       const KernelFacts* suggestion) {
  constexpr std::uint64_t kUsualLimit = 256;
  constexpr std::uint64_t kGreatestLimit = 8192;  // a damaged trace must not stall the search
  WorkGroups groups{.limit = kUsualLimit};
  if (shape.global_size.empty() || shape.global_size.size() > 3) return groups;
  groups.items = product_of(shape.global_size);
  std::span<const std::uint64_t> local = shape.local_size;
  if (facts != nullptr) {
    if (facts->max_group_size != 0) groups.limit = std::min(facts->max_group_size, kGreatestLimit);
    groups.multiple = std::min(facts->preferred_multiple, groups.limit);
    groups.compute_units = facts->compute_units;
  }
  if (local.empty() && suggestion != nullptr) local = suggestion->suggested_local_size;
  groups.size = local.empty() ? static_cast<double>(largest_group(shape.global_size, groups.limit))
                              : std::max(product_of(local), 1.0);
  const double least_size =
      !local.empty() ? groups.size
      : cpu          ? 1
                     : std::clamp(static_cast<double>(groups.multiple), 1.0, groups.size);
  groups.most_groups = std::ceil(groups.items / least_size);
  return groups;
}

}  // namespace

void Inquiry::add_work_groups() {
  using Size = std::vector<std::uint64_t>;
  std::map<std::tuple<std::uint32_t, std::string_view, std::uint64_t, Size>, const KernelFacts*>
      known;
  for (const KernelFacts& facts : table.kernel_facts) {
    known.try_emplace({facts.device, facts.name, facts.program, facts.global_size}, &facts);
    known.try_emplace({facts.device, facts.name, facts.program, {}}, &facts);
  }
  for (Launches& same : launches) {
    if (same.shape == nullptr) continue;
    const Shape& shape = *same.shape;
    const auto facts_at = [&](const Size& size) {
      const auto found = known.find({shape.queue.device, shape.name, shape.program, size});
      return found != known.end() ? found->second : nullptr;
    };
    same.groups = work_groups(shape, is_cpu(shape), facts_at({}), facts_at(shape.global_size));
  }
}

}  // namespace clwitness
