#include "tools/durations/bounds.h"

#include "tools/base/distribution.h"

namespace clwitness::durations {
namespace {

constexpr std::size_t kTrackedQueues = 8;
// Honest drivers overlap neighbours a little.
constexpr double kHonestOverlap = 0.1;

}  // namespace

void RowBounds::add(const Command& command, const Launch& launch) {
  ++count_;
  timed_ += launch.timed ? 1 : 0;
  shared_ += command.shares_counters ? 1 : 0;
  total_ += static_cast<double>(launch.duration);
  if (const auto& alone = command.isolation) {
    ++isolated_;
    host_total_ +=
        std::max(static_cast<double>(alone->ended - alone->began - alone->launch_cost), 0.0);
    host_error_ += alone->launch_cost_error;
  }
  if (is_known(command.running_from) && command.running_until > command.running_from) {
    seen_running_ += static_cast<double>(command.running_until - command.running_from);
  }
  if (!launch.bounded()) {
    unbounded_ = true;
    return;
  }
  cover_window(launch);
  if (!launch.timed) {
    untimed_windows_ += static_cast<double>(launch.window());
  } else if (!launch.fits() || launch.row().command_class == CommandClass::kSync) {
    const auto unexplained = static_cast<double>(launch.window() - launch.duration);
    all.add(launch, unexplained);
    if (!launch.first) warm.add(launch, unexplained);
  }
}

void RowBounds::add_skipped(std::uint64_t count) {
  count_ += count;
  unbounded_ = true;
}

void RowBounds::cover_window(const Launch& launch) {
  auto queue =
      std::ranges::find(covered_until_, launch.queue, &std::pair<std::uint32_t, HostTime>::first);
  if (queue == covered_until_.end()) {
    if (covered_until_.size() == kTrackedQueues) covered_until_.erase(covered_until_.begin());
    queue = covered_until_.emplace(covered_until_.end(), launch.queue, kNoTime);
  }
  // A window that ends before the last one did came out of order, and counts whole.
  const bool serial = launch.in_order && launch.done >= queue->second;
  const HostTime from = serial ? std::max(launch.ready, queue->second) : launch.ready;
  covered_ += static_cast<double>(launch.done - from);
  queue->second = std::max(queue->second, launch.done);
}

Confirmation RowBounds::confirmation(const Row& row, double tick) const {
  if (row.command_class == CommandClass::kSync) return {Doubt::kNoWork};
  if (shared_ > 0 && shared_ >= timed_) return {Doubt::kShared};
  if (timed_ == 0) return {Doubt::kNotTimed};
  if (all.launches < timed_) return {Doubt::kNoHostTimes};
  if (all.reported == 0) return {Doubt::kLoose};

  const auto error_of = [&](const Evidence& evidence, double room) {
    const double ticks = tick * static_cast<double>(evidence.launches);
    return (std::abs(std::min(room, evidence.windows) - evidence.reported) + ticks) /
           std::max(evidence.reported, 1.0);
  };
  const double surplus = std::max(overfill, total_ - covered_) - tick * static_cast<double>(timed_);
  const double too_large = std::max(overlap, surplus) / total_;
  const double overall = error_of(all, std::min(all.room, std::max(covered_, total_)));
  const bool mostly_warm = 2 * warm.launches >= all.launches;
  const double excess =
      std::max(mostly_warm ? std::min(overall, error_of(warm, warm.room)) : overall, too_large);
  const Doubt doubt = too_large > kHonestOverlap  ? Doubt::kOverlap
                      : excess > kConfirmedExcess ? Doubt::kLoose
                                                  : Doubt::kNone;
  return {doubt, excess, doubt == Doubt::kNone && overall > kConfirmedExcess};
}

DurationRow RowBounds::result(const Row& row, double tick, bool trust_neighbours) const {
  DurationRow result{.device = row.device,
                     .type = row.type,
                     .name = row.name,
                     .count = count_,
                     .timed = timed_,
                     .confirmation = confirmation(row, tick)};
  if (timed_ > 0) result.total_ns = nearest_integer(total_);
  if (seen_running_ > 0) result.at_least_ns = nearest_integer(seen_running_);

  Doubt& doubt = result.confirmation.doubt;
  double at_most = covered_;
  if (doubt == Doubt::kNone || (trust_neighbours && !inferred && doubt != Doubt::kOverlap)) {
    const double ticks = tick * static_cast<double>(timed_);
    at_most = std::min(at_most, all.room + ticks + untimed_windows_);
  }
  if (total_ <= at_most * (1 + kHonestDrift) || doubt == Doubt::kNone) {
    at_most = std::max(at_most, total_);
  }
  if (!unbounded_) result.at_most_ns = nearest_integer(at_most);

  if (timed_ < count_ && doubt <= Doubt::kLoose) {
    doubt = shared_ > 0 ? Doubt::kShared : Doubt::kPartlyTimed;
  }
  if (doubt == Doubt::kNone) result.state = DurationState::kConfirmed;
  return result;
}

void RowBounds::use_host_total(DurationRow& result) const {
  if (isolated_ == 0) return;
  result.timed = isolated_;
  result.total_ns = nearest_integer(host_total_);
  result.total_from_host = true;
  result.host_error_ns = nearest_integer(host_error_);
}

}  // namespace clwitness::durations
