#include <numeric>
#include <utility>

#include "tools/diagnoses/query.h"
#include "tools/statistics/drift.h"

namespace clwitness {
namespace {

// One kernel's launches, first ones aside. A long series keeps every so many.
struct Series {
  std::vector<std::vector<double>> durations;  // by variant, in order of time
  std::vector<std::vector<double>> weights;    // of those: how many launches each stands for
  std::vector<double> calls;                   // of its enqueue calls
  Occurrences all;
  double kept_time = 0;
  double idle_in_calls = 0;
  // From one variant to another. Variants that take turns all meet the same drift.
  std::size_t changes = 0;
  std::size_t latest = 0;
};

struct Speeds {
  double fast = 0;
  double slow = 0;
  double launches = 0;
  double slow_share = 0;
};

// Two tight clusters, each with a fifth of the launches or more, and clearly apart.
std::optional<Speeds> two_speeds(const std::vector<double>& durations,
                                 const std::vector<double>& weights) {
  if (durations.size() < 5 * kRecurring) return std::nullopt;
  std::vector<double> times = durations;
  std::ranges::sort(times);
  std::size_t cut = times.size() / 5;
  for (std::size_t at = cut; at <= times.size() * 4 / 5; ++at) {
    if (times[at] * times[cut - 1] > times[cut] * times[at - 1]) cut = at;
  }
  const std::size_t rest = times.size() - cut;
  Speeds speeds = {times[cut / 2], times[cut + rest / 2],
                   std::reduce(weights.begin(), weights.end())};
  for (std::size_t at = 0; at < durations.size(); ++at)
    speeds.slow_share += durations[at] >= times[cut] ? weights[at] / speeds.launches : 0;
  const double spread = std::max(times[cut * 3 / 4] - times[cut / 4],
                                 times[cut + rest * 3 / 4] - times[cut + rest / 4]);
  const bool apart = times[cut] - times[cut - 1] > 2 * spread && speeds.slow > 1.25 * speeds.fast;
  return apart ? std::optional(speeds) : std::nullopt;
}

void judge_steadiness(const Inquiry& inquiry, const Series& series) {
  const std::string name = inquiry.name(series.all.largest);
  const double total = series.all.time;
  Diagnosis found{.subject = name, .test = kTimeAlone, .command = series.all.largest};
  const auto longest = std::ranges::max_element(series.durations, {}, &std::vector<double>::size) -
                       series.durations.begin();
  if (const auto ratio = find_drift(series.durations)) {
    const bool ranked = series.durations.size() > 1 && series.changes <= series.durations.size();
    found.cost = total * (1 - std::min(*ratio, 1 / *ratio)) / 2;
    found.message = fmt::format(
        "Launches of {} with the same sizes get steadily {}, {:.2f} times over the run{}.", name,
        *ratio < 1 ? "faster" : "slower", std::max(*ratio, 1 / *ratio),
        ranked ? ", so a ranking of its variants is void" : "");
    found.remedy = *ratio < 1 ? "Unless its work shrinks, the device is warming up: run it until "
                                "the times settle, and time variants by turns."
                              : "Unless its work grows, check the device's temperature and load, "
                                "and time variants by turns.";
    inquiry.report(found);
  } else if (const auto speeds = two_speeds(series.durations[longest], series.weights[longest])) {
    found.cost = total / series.kept_time * speeds->launches * speeds->slow_share *
                 (speeds->slow - speeds->fast);
    found.message = fmt::format(
        "Launches of {} with the same sizes have two speeds: {:.0f}% take {}, and the others {}.",
        name, 100 * speeds->slow_share, duration_text(speeds->slow), duration_text(speeds->fast));
    found.remedy =
        "If their arguments are the same, look for another user of the device. Report both speeds, "
        "and not the mean.";
    inquiry.report(found);
  }

  // A call also blocks when the queue is full, but then the device is busy.
  if (const auto ratio = find_drift({&series.calls, 1}); ratio && *ratio > 2) {
    inquiry.report({.subject = "enqueuing " + name,
                    .cost = series.idle_in_calls * (1 - 1 / *ratio),
                    .message = fmt::format(
                        "Enqueuing {} gets ever slower, {:.1f} times over the run.", name, *ratio),
                    .remedy = "Something piles up in the driver: release events and buffers, and "
                              "call clFinish now and then.",
                    .command = series.all.largest});
  }
}

void find_unsteady_kernels(const Inquiry& inquiry) {
  constexpr std::uint64_t kKept = 2048;
  const Table& table = inquiry.table;
  std::map<std::uint32_t, Series> by_kind;
  struct Place {
    Series* series = nullptr;
    std::size_t index = 0;
    std::uint64_t seen = 0;
  };
  std::vector<Place> places(inquiry.launches.size());
  inquiry.trace.for_each_work([&](const Work& work) {
    const CommandId id = work.id;
    const Shape& shape = *work.shape;
    if (!shape.kind->is_kernel() || !work.placed || table.commands.first_launch[id]) return;
    Place& place = places[shape.variant];
    if (place.series == nullptr) {
      Series& series = by_kind[shape.kind->id];
      place = {&series, series.durations.size()};
      series.durations.emplace_back();
      series.weights.emplace_back();
    }
    inquiry.add(place.series->all, id, work.time());
    place.series->changes += std::exchange(place.series->latest, place.index) != place.index;
    place.series->idle_in_calls +=
        inquiry.trace.weight(id) * static_cast<double>(inquiry.idle_before(id, kIdleRoundTrip));
    // In pairs, so that launches which alternate are both seen.
    const std::uint64_t stride =
        2 * (inquiry.launches[shape.variant].durations.count() / kKept + 1);
    if (place.seen++ % stride >= 2) return;
    place.series->durations[place.index].push_back(work.time());
    place.series->weights[place.index].push_back(inquiry.trace.weight(id));
    place.series->kept_time += inquiry.trace.weight(id) * work.time();
    const Interval call = {table.commands.entered[id], table.commands.returned[id]};
    if (call.known()) place.series->calls.push_back(static_cast<double>(call.length()));
  });
  for (const auto& [kind, series] : by_kind) judge_steadiness(inquiry, series);
}

}  // namespace

const Query kUnsteady = {
    {"unsteady", "Like launches warm up, drift or have two speeds, or enqueuing gets ever slower",
     "Launches of one kernel with the same sizes are compared in order of time, first launches "
     "aside. Arguments are not recorded, so the work itself may differ. If it does not, a mean "
     "describes no launch, and variants that were timed one after another cannot be ranked.",
     "Warm the device up until the times settle, and time variants by turns. Look for heat, power "
     "saving and other users of the device."},
    find_unsteady_kernels};

}  // namespace clwitness
