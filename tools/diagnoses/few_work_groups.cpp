#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

void find_few_work_groups(const Inquiry& inquiry) {
  for (const Launches& launches : inquiry.launches) {
    // A short kernel's time is its launch, which more groups would not shorten.
    if (launches.durations.median() < kLaunchScale) continue;
    const Shape& shape = *launches.shape;
    const WorkGroups& groups = launches.groups;
    if (groups.items == 0 || groups.compute_units == 0 || groups.fills_device()) continue;
    // Small kernels that run side by side fill the device together.
    const double alone = std::max(launches.total - launches.shared, 0.0);
    // A GPU's unit runs a whole group at once, so the same items in more groups may gain nothing.
    const bool divisible =
        inquiry.is_cpu(shape) && !shape.local_size.empty() &&
        groups.size >= 2 * static_cast<double>(std::max<std::uint64_t>(groups.multiple, 1));
    inquiry.report(
        {.subject = shape.name,
         .cost = alone * (1 - groups.most_groups / groups.compute_units),
         .message = fmt::format(
             "{} has {}{}, so it uses at most {} of the device's {} compute units, for {} a "
             "launch.",
             inquiry.name(launches.first),
             counted(static_cast<std::uint64_t>(groups.items), "work-item"),
             shape.local_size.empty() || groups.items == 1
                 ? ""
                 : " in " + counted(static_cast<std::uint64_t>(groups.most_groups), "group"),
             groups.most_groups, groups.compute_units, duration_text(launches.durations.median())),
         .remedy = fmt::format("Spread its work over at least {} work-groups, with {}more "
                               "work-items that each do less.",
                               groups.compute_units, divisible ? "a smaller local size or " : ""),
         .test = divisible ? kTryLocalSizes : "",
         .command = launches.first});
  }
}

}  // namespace

const Query kFewWorkGroups = {
    {"few-work-groups", "A long kernel that leaves half or more of the compute units without work",
     "A work-group runs on one compute unit, so a launch with fewer groups than the device has "
     "units cannot use them all. The time at stake is the unused share of the kernel's time. There "
     "is no estimate: the trace cannot show how well the work divides.",
     "Turn the kernel's loop into work-items, or put several small problems into one launch. On a "
     "CPU, a smaller local size may be enough."},
    find_few_work_groups};

}  // namespace clwitness
