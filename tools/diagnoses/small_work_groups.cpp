#include "tools/diagnoses/query.h"
#include "tools/model/shape_text.h"

namespace clwitness {
namespace {

// The variants of one kernel, by their number of items.
using Sizes = std::vector<const Launches*>;

double item_time(const Launches& launches) {
  return static_cast<double>(launches.durations.median()) / launches.groups.items;
}

// "18,001,933", "512x512".
std::string extent_text(std::span<const std::uint64_t> sizes) {
  return sizes.size() == 1 ? grouped(sizes[0]) : size_text(sizes);
}

// The fastest launch of the same kernel with larger groups and about as many items.
const Launches* better_launch(const Sizes& all, std::size_t place) {
  constexpr std::size_t kNeighbours = 32;  // each way; a program may use thousands of sizes
  const WorkGroups& slow = all[place]->groups;
  const Launches* best = nullptr;
  for (std::size_t index = place - std::min(place, kNeighbours);
       index < std::min(place + kNeighbours, all.size()); ++index) {
    const Launches& other = *all[index];
    const double ratio = other.groups.items / slow.items;
    if (other.groups.size < 2 * slow.size || ratio < 0.5 || ratio > 2) continue;
    if (best == nullptr || item_time(other) < item_time(*best)) best = &other;
  }
  return best;
}

void advise_on_size(const Shape& shape, const WorkGroups& groups, Diagnosis& found) {
  const std::uint64_t wanted = std::min<std::uint64_t>(groups.limit, 256);
  if (!shape.local_size.empty()) {
    found.message += ", as the program asks.";
    found.remedy =
        groups.multiple != 0
            ? fmt::format("Give it a local size that is a multiple of {}, such as {}.",
                          groups.multiple,
                          std::max(wanted / groups.multiple, std::uint64_t{1}) * groups.multiple)
            : "Give it a larger local size.";
    return;
  }
  std::vector<std::uint64_t> padded = shape.global_size;
  std::uint64_t& longest = *std::ranges::max_element(padded);
  longest += (wanted - longest % wanted) % wanted;
  found.message += fmt::format(", because its global size {} has no {}divisor up to {}.",
                               extent_text(shape.global_size), groups.size > 1 ? "larger " : "",
                               grouped(groups.limit));
  found.remedy =
      fmt::format("Round the size up to {} and return early past the end.", extent_text(padded));
}

void judge_group_size(const Inquiry& inquiry, const Sizes& all, std::size_t place) {
  // A CPU spends about this long on a group. Longer groups may lose nothing by being small.
  constexpr double kCpuGroupTime = 100;
  const Launches& slow = *all[place];
  const WorkGroups& groups = slow.groups;
  const Shape& shape = *slow.shape;
  const double wanted = groups.multiple != 0 ? static_cast<double>(groups.multiple) : 32;
  // With fewer items than a larger group on each unit needs, the size is not what is wrong.
  if (2 * groups.size > wanted || groups.items < wanted * std::max(groups.compute_units, 2U))
    return;
  const Launches* better = better_launch(all, place);
  const bool cpu = inquiry.is_cpu(shape);
  const bool known_to_hurt =
      cpu ? item_time(slow) * groups.size < kCpuGroupTime : groups.multiple != 0;
  if (better == nullptr && !known_to_hurt) return;

  Diagnosis found{.subject = shape.name, .cost = slow.total, .command = slow.first};
  found.message =
      fmt::format("{} runs in work-groups of {}", inquiry.name(found.command), groups.size);
  advise_on_size(shape, groups, found);
  found.test = shape.local_size.empty() ? kTimeAlone : kTryLocalSizes;
  found.message += " It takes " + duration_text(item_time(slow) * groups.items);
  if (better != nullptr) {
    const Shape& other = *better->shape;
    found.gain = found.cost * std::max(1 - item_time(*better) / item_time(slow), 0.0);
    found.message +=
        fmt::format(", against {} {}", duration_text(item_time(*better) * better->groups.items),
                    other.global_size != shape.global_size
                        ? "at " + extent_text(other.global_size)
                        : fmt::format("in groups of {}", better->groups.size));
  } else if (!cpu) {
    found.message += fmt::format(", on a device that runs {} items at a time", groups.multiple);
    found.weight = found.cost * (1 - groups.size / wanted);
    // Memory may become the limit before the lanes are full, which only a large factor survives.
    if (4 * groups.size <= wanted) found.gain = found.weight;
  }
  found.message += '.';
  inquiry.report(std::move(found));
}

void find_small_work_groups(const Inquiry& inquiry) {
  std::map<std::pair<std::uint32_t, std::uint64_t>, Sizes> by_kernel;
  for (const Launches& launches : inquiry.launches) {
    if (launches.durations.median() <= 0 || launches.groups.items == 0) continue;
    by_kernel[{launches.shape->kind->id, launches.shape->program}].push_back(&launches);
  }
  for (auto& [kernel, all] : by_kernel) {
    std::ranges::sort(all, {}, [](const Launches* one) { return one->groups.items; });
    for (std::size_t place = 0; place < all.size(); ++place) judge_group_size(inquiry, all, place);
  }
}

}  // namespace

const Query kSmallWorkGroups = {
    {"small-work-groups", "Work-groups so small that most of the device's lanes are idle",
     "A device runs a group's items side by side, in lanes of its preferred multiple. Without a "
     "local size, the driver must choose one that divides the global size, so a size with no small "
     "divisor runs in groups of one. The gain comes from a launch of the same kernel in larger "
     "groups, or on a GPU from the share of idle lanes.",
     "Round the global size up to a multiple of 256, pass the true size as an argument, and return "
     "early past it. If you give a local size, make it a multiple of the preferred one."},
    find_small_work_groups};

}  // namespace clwitness
