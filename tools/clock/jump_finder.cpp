#include "tools/clock/jump_finder.h"

#include <algorithm>
#include <utility>

namespace clwitness {
namespace {

constexpr std::size_t kSeedVoters = 32;
// So many commands in a row on another offset are a jump, not a burst of wrong readings.
constexpr std::size_t kLastingOutliers = 16;
// The same, when nothing follows that could bring the old offset back.
constexpr std::size_t kFinalOutliers = 3;
constexpr std::size_t kHabit = 3;
constexpr std::size_t kMaxUndecided = 64;
constexpr std::size_t kRecallable = 2;

}  // namespace

void JumpFinder::add(const CommandTimes& times, bool after_gap) {
  // Of a command not yet seen complete, the host knows only that it was enqueued.
  const HostTime busy_until = last_done_ <= times.entered ? last_done_ : last_returned_;
  const bool seen = !after_gap && is_known(busy_until) && is_known(times.entered);
  const std::int64_t idle = seen ? std::max<std::int64_t>(times.entered - busy_until, 0) : 0;
  last_returned_ = std::max({last_returned_, times.entered, times.returned});
  last_done_ = std::max({last_done_, last_returned_, times.done});
  if (times.usable == 0 || !is_known(times.entered)) return;

  ++history_.commands;
  waiting_.push_back({times.first(), times.last().value, idle});
  if (!history_.seed && waiting_.size() < kSeedVoters) return;
  drain();
}

OffsetHistory JumpFinder::finish() {
  if (!waiting_.empty()) drain();
  while (!outliers_.empty()) {
    resolve_outliers();
    drain();
  }
  classify_losses();
  // An offset that hardly any command keeps has not jumped: those readings are merely wrong.
  if (history_.steps.count > kHabit && 3 * history_.steps.count > history_.commands) {
    return {.seed = history_.seed,
            .largest_conflict = history_.largest_conflict,
            .commands = history_.commands,
            .outliers = history_.commands};
  }
  return std::move(history_);
}

bool JumpFinder::is_wrap(const Conflict& conflict) const {
  const JumpSize size = jump_size(conflict, clock_);
  return size.estimate < 0 && !wrap_name(size, clock_).empty();
}

// The host cannot see every idle spell, so one habit of losing time explains all losses.
void JumpFinder::classify_losses() {
  JumpSummary& idle = history_.idle_losses;
  // A single loss is no habit if the clock ran through an idle spell as long.
  const bool seen_idle = idle.count == 1
                             ? longest_idle_counted_ < longest_idle_lost_
                             : idle.count > 0 && 8 * idle.count >= unexplained_losses_.count;
  const bool only_when_drained = idle.count + unexplained_losses_.count >= kHabit &&
                                 4 * losses_while_busy_ <= unexplained_losses_.count &&
                                 history_.steps.count == 0;
  idle.add(unexplained_losses_);
  if (seen_idle || only_when_drained) return;
  history_.steps.add(std::exchange(idle, {}));
  for (Jump& jump : history_.jumps) jump.idle = false;
}

// A bad first command must not condemn the rest, so the first commands vote.
void JumpFinder::choose_seed() {
  const auto agree = [&](const Sighting& a, const Sighting& b) {
    return !clock_.conflict(a.stamp, b.stamp);
  };
  // Wide windows agree with everything: count the disagreements of tight ones.
  std::vector<std::int64_t> widths;
  for (const Sighting& sighting : waiting_) widths.push_back(sighting.stamp.width());
  std::ranges::sort(widths);
  const std::int64_t widest = widths[widths.size() * 3 / 4];
  std::vector<Sighting> voters;
  std::ranges::copy_if(waiting_, std::back_inserter(voters), [&](const Sighting& sighting) {
    return sighting.stamp.width() / 4 <= widest;
  });

  const auto votes = [&](const Sighting& sighting) {
    const auto count =
        std::ranges::count_if(voters, [&](const Sighting& v) { return agree(sighting, v); });
    return std::pair(count, class_of(sighting.stamp.kind->type) == CommandClass::kKernel);
  };
  const Sighting& first = voters.front();
  const Sighting& winner = *std::ranges::max_element(voters, {}, votes);
  const auto outlier =
      std::ranges::find_if(voters, [&](const Sighting& v) { return !agree(first, v); });
  // The first few are right too if the offset then changes for good, in a way that has a cause.
  const auto change_is_credible = [&] {
    const std::size_t before = outlier - voters.begin();
    if (before >= kFinalOutliers) return true;
    if (before == 0) return false;
    const Loss loss =
        loss_between(outlier[-1], *outlier, *clock_.conflict(first.stamp, outlier->stamp));
    return loss == Loss::kWhileIdle || (loss == Loss::kUnexplained && before > 1);
  };
  const bool no_majority = 2 * static_cast<std::size_t>(votes(winner).first) <= voters.size();
  const bool jump_follows =
      outlier != voters.end() &&
      std::none_of(outlier, voters.end(), [&](const Sighting& v) { return agree(first, v); }) &&
      (no_majority || change_is_credible());
  history_.seed = jump_follows || agree(first, winner) ? first.stamp : winner.stamp;
  settled_.add(*history_.seed, clock_);
  current_ = settled_;
}

void JumpFinder::drain() {
  if (!history_.seed && !waiting_.empty()) choose_seed();
  while (!waiting_.empty()) {
    const Sighting sighting = waiting_.front();
    waiting_.pop_front();
    consider(sighting);
    if (outliers_.size() >= kLastingOutliers || undecided_ >= kMaxUndecided) resolve_outliers();
  }
}

void JumpFinder::consider(const Sighting& sighting) {
  if (const auto conflict = current_.conflict(sighting.stamp, clock_)) {
    if (conflict->excess > history_.largest_conflict.excess) history_.largest_conflict = *conflict;
    if (sighting.stamp.command > history_.seed->command) outliers_.push_back(sighting);
    return;
  }
  if (!outliers_.empty() && !clock_.conflict(outliers_.back().stamp, sighting.stamp)) {
    // After a pause, the allowed drift covers both offsets. The typical drift may not.
    const ClockModel steady = clock_.drifting(drift::kTypical);
    const bool fits_outliers = !steady.conflict(outliers_.back().stamp, sighting.stamp);
    const bool fits_current = !current_.conflict(sighting.stamp, steady);
    if (fits_outliers && !fits_current) return outliers_.push_back(sighting);
    if (fits_outliers || !fits_current) {
      ++undecided_;
      return;
    }
  }
  history_.outliers += outliers_.size();
  outliers_.clear();
  undecided_ = 0;
  longest_idle_counted_ = std::max(longest_idle_counted_, sighting.idle_before);
  accept(sighting);
}

void JumpFinder::accept(const Sighting& sighting) {
  current_.add(sighting.stamp, clock_);
  recent_.push_back(sighting);
  if (recent_.size() <= kRecallable) return;
  settled_.add(recent_.front().stamp, clock_);
  recent_.pop_front();
}

// Decides about the first outlier. The others go back to be considered again.
void JumpFinder::resolve_outliers() {
  const Sighting first = outliers_.front();
  const bool lasting = outliers_.size() >= kFinalOutliers;
  if (lasting && expose_recent()) {
    waiting_.insert(waiting_.begin(), outliers_.begin(), outliers_.end());
  } else {
    const auto conflict = current_.conflict(first.stamp, clock_);
    const auto has_known_cause = [&] {
      const Loss loss =
          recent_.empty() ? Loss::kNone : loss_between(recent_.back(), first, *conflict);
      return loss == Loss::kWhileIdle ||
             (loss != Loss::kNone && history_.idle_losses.count + unexplained_losses_.count > 1) ||
             is_wrap(*conflict);
    };
    if (conflict && (lasting || has_known_cause())) add_jump(first, *conflict);
    waiting_.insert(waiting_.begin(), outliers_.begin() + 1, outliers_.end());
  }
  outliers_.clear();
  undecided_ = 0;
}

// A wrong reading just after a pause agrees with the past, and only then shows itself.
bool JumpFinder::expose_recent() {
  const ClockModel steady = clock_.drifting(drift::kTypical);
  const auto fits_settled = [&](const Sighting& sighting) {
    return !settled_.conflict(sighting.stamp, steady);
  };
  if (settled_.empty() || !std::ranges::all_of(outliers_, fits_settled)) return false;

  const std::size_t before = recent_.size();
  std::erase_if(recent_, [&](const Sighting& sighting) {
    const auto witness = std::ranges::find_if(outliers_, [&](const Sighting& other) {
      return clock_.conflict(sighting.stamp, other.stamp).has_value();
    });
    if (witness == outliers_.end()) return false;
    history_.exposed_later[sighting.stamp.command] = witness->stamp;
    return true;
  });
  current_ = settled_;
  for (const Sighting& sighting : recent_) current_.add(sighting.stamp, clock_);
  return recent_.size() < before;
}

JumpFinder::Loss JumpFinder::loss_between(const Sighting& before, const Sighting& sighting,
                                          const Conflict& conflict) const {
  const std::int64_t lost = -jump_size(conflict, clock_).estimate;
  // A clock that stops never reads less than it did.
  if (lost <= 0 || clock_.precedes(sighting.stamp, before.stamp)) return Loss::kNone;
  const std::int64_t counted = clock_.span(before.last_reading, sighting.stamp.value);
  if (counted < -lost / 16 - clock_.tick()) return Loss::kWhileBusy;
  const bool fits_idle_spell = sighting.idle_before >= lost / 2 && lost >= sighting.idle_before / 4;
  if (is_wrap(conflict)) return Loss::kWhileBusy;
  return fits_idle_spell ? Loss::kWhileIdle : Loss::kUnexplained;
}

void JumpFinder::add_jump(const Sighting& sighting, const Conflict& conflict) {
  const Loss loss =
      recent_.empty() ? Loss::kNone : loss_between(recent_.back(), sighting, conflict);
  const bool idle = loss != Loss::kNone;
  losses_while_busy_ += loss == Loss::kWhileBusy ? 1 : 0;
  JumpSummary& summary = loss == Loss::kWhileIdle ? history_.idle_losses
                         : idle                   ? unexplained_losses_
                                                  : history_.steps;
  const std::int64_t size = jump_size(conflict, clock_).estimate;
  summary.add({1, std::abs(size), conflict});
  if (loss == Loss::kWhileIdle)
    longest_idle_lost_ = std::max(longest_idle_lost_, sighting.idle_before);

  const HostTime from = std::min(conflict.first.earliest, conflict.second.earliest);
  const HostTime previous = history_.jumps.empty() ? kNoTime : history_.jumps.back().to;
  const HostTime to = std::max({sighting.stamp.earliest, sighting.stamp.latest, previous});
  history_.jumps.push_back({sighting.stamp.command, from, to, size, idle});
  settled_ = current_ = {};
  recent_.clear();
  accept(sighting);
}

}  // namespace clwitness
