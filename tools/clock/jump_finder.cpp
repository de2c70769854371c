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
constexpr std::size_t kRecallablePins = 2;
constexpr std::size_t kMaxJumps = 1U << 18;
constexpr std::size_t kMaxExposed = 1U << 14;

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
  waiting_.push_back({times.pin(), times.last().value, idle});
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
  const auto agree = [&](const Pin& a, const Pin& b) { return !clock_.conflict(a.stamp, b.stamp); };
  // Wide windows agree with everything: count the disagreements of tight ones.
  std::vector<std::int64_t> widths;
  for (const Pin& pin : waiting_) widths.push_back(pin.stamp.width());
  std::ranges::sort(widths);
  const std::int64_t widest = widths[widths.size() * 3 / 4];
  std::vector<Pin> voters;
  std::ranges::copy_if(waiting_, std::back_inserter(voters),
                       [&](const Pin& pin) { return pin.stamp.width() / 4 <= widest; });

  const auto votes = [&](const Pin& pin) {
    const auto count = std::ranges::count_if(voters, [&](const Pin& v) { return agree(pin, v); });
    return std::pair(count, class_of(pin.stamp.label->type) == CommandClass::kKernel);
  };
  const Pin& first = voters.front();
  const Pin& winner = *std::ranges::max_element(voters, {}, votes);
  const auto outlier = std::ranges::find_if(voters, [&](const Pin& v) { return !agree(first, v); });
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
      std::none_of(outlier, voters.end(), [&](const Pin& v) { return agree(first, v); }) &&
      (no_majority || change_is_credible());
  history_.seed = jump_follows || agree(first, winner) ? first.stamp : winner.stamp;
  settled_.add(*history_.seed, clock_);
  current_ = settled_;
}

void JumpFinder::drain() {
  if (!history_.seed && !waiting_.empty()) choose_seed();
  while (!waiting_.empty()) {
    const Pin pin = waiting_.front();
    waiting_.pop_front();
    consider(pin);
    if (outliers_.size() >= kLastingOutliers || undecided_ >= kMaxUndecided) resolve_outliers();
  }
}

void JumpFinder::consider(const Pin& pin) {
  if (const auto conflict = current_.conflict(pin.stamp, clock_)) {
    if (conflict->excess > history_.largest_conflict.excess) history_.largest_conflict = *conflict;
    if (pin.stamp.command > history_.seed->command) outliers_.push_back(pin);
    return;
  }
  if (!outliers_.empty() && !clock_.conflict(outliers_.back().stamp, pin.stamp)) {
    // After a pause, the allowed drift covers both offsets. The typical drift may not.
    const ClockModel steady = clock_.drifting(drift::kTypical);
    const bool fits_outliers = !steady.conflict(outliers_.back().stamp, pin.stamp);
    const bool fits_current = !current_.conflict(pin.stamp, steady);
    if (fits_outliers && !fits_current) return outliers_.push_back(pin);
    if (fits_outliers || !fits_current) {
      ++undecided_;
      return;
    }
  }
  history_.outliers += outliers_.size();
  outliers_.clear();
  undecided_ = 0;
  longest_idle_counted_ = std::max(longest_idle_counted_, pin.idle_before);
  accept(pin);
}

void JumpFinder::accept(const Pin& pin) {
  current_.add(pin.stamp, clock_);
  recent_.push_back(pin);
  if (recent_.size() <= kRecallablePins) return;
  settled_.add(recent_.front().stamp, clock_);
  recent_.pop_front();
}

// Decides about the first outlier. The others go back to be considered again.
void JumpFinder::resolve_outliers() {
  const Pin first = outliers_.front();
  const bool lasting = outliers_.size() >= kFinalOutliers;
  if (lasting && expose_recent_pins()) {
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
bool JumpFinder::expose_recent_pins() {
  const ClockModel steady = clock_.drifting(drift::kTypical);
  const auto fits_settled = [&](const Pin& pin) { return !settled_.conflict(pin.stamp, steady); };
  if (settled_.empty() || !std::ranges::all_of(outliers_, fits_settled)) return false;

  const std::size_t before = recent_.size();
  std::erase_if(recent_, [&](const Pin& pin) {
    const auto witness = std::ranges::find_if(outliers_, [&](const Pin& other) {
      return clock_.conflict(pin.stamp, other.stamp).has_value();
    });
    if (witness == outliers_.end()) return false;
    if (history_.exposed_later.size() < kMaxExposed) {
      history_.exposed_later[pin.stamp.command] = witness->stamp;
    }
    return true;
  });
  current_ = settled_;
  for (const Pin& pin : recent_) current_.add(pin.stamp, clock_);
  return recent_.size() < before;
}

JumpFinder::Loss JumpFinder::loss_between(const Pin& before, const Pin& pin,
                                          const Conflict& conflict) const {
  const std::int64_t lost = -jump_size(conflict, clock_).estimate;
  // A clock that stops never reads less than it did.
  if (lost <= 0 || clock_.precedes(pin.stamp, before.stamp)) return Loss::kNone;
  const std::int64_t counted = clock_.span(before.last_reading, pin.stamp.value);
  if (counted < -lost / 16 - clock_.tick()) return Loss::kWhileBusy;
  const bool fits_idle_spell = pin.idle_before >= lost / 2 && lost >= pin.idle_before / 4;
  if (is_wrap(conflict)) return Loss::kWhileBusy;
  return fits_idle_spell ? Loss::kWhileIdle : Loss::kUnexplained;
}

void JumpFinder::add_jump(const Pin& pin, const Conflict& conflict) {
  const Loss loss = recent_.empty() ? Loss::kNone : loss_between(recent_.back(), pin, conflict);
  const bool idle = loss != Loss::kNone;
  losses_while_busy_ += loss == Loss::kWhileBusy ? 1 : 0;
  JumpSummary& summary = loss == Loss::kWhileIdle ? history_.idle_losses
                         : idle                   ? unexplained_losses_
                                                  : history_.steps;
  const std::int64_t size = jump_size(conflict, clock_).estimate;
  summary.add({1, std::abs(size), conflict});
  if (loss == Loss::kWhileIdle) longest_idle_lost_ = std::max(longest_idle_lost_, pin.idle_before);

  if (history_.jumps.size() < kMaxJumps) {
    const HostTime from = std::min(conflict.first.earliest, conflict.second.earliest);
    const HostTime previous = history_.jumps.empty() ? kNoTime : history_.jumps.back().to;
    const HostTime to = std::max({pin.stamp.earliest, pin.stamp.latest, previous});
    history_.jumps.push_back({pin.stamp.command, from, to, size, idle});
  } else if (!history_.lost_from) {
    history_.lost_from = pin.stamp.command;
  }
  settled_ = current_ = {};
  recent_.clear();
  accept(pin);
}

}  // namespace clwitness
