#include "tools/clock/course_finder.h"

#include <algorithm>
#include <utility>

namespace clwitness {
namespace {

constexpr std::size_t kSeedVoters = 32;
// So many commands in a row on another offset are a jump, not a burst of wrong readings.
constexpr std::size_t kLastingDissent = 16;
// The same, when nothing follows that could bring the old offset back.
constexpr std::size_t kFinalDissent = 3;
constexpr std::size_t kHabit = 3;
constexpr std::size_t kMaxUndecided = 64;
constexpr std::size_t kRecallablePins = 2;
constexpr std::size_t kMaxJumps = 1U << 18;
constexpr std::size_t kMaxExposed = 1U << 14;

void add_to(JumpSummary& summary, const JumpSummary& more) {
  if (more.count == 0) return;
  summary.total_size = std::min(summary.total_size + more.total_size, std::int64_t{1} << 61);
  if (summary.count == 0 || more.largest.excess > summary.largest.excess)
    summary.largest = more.largest;
  summary.count += more.count;
}

}  // namespace

void CourseFinder::add(const CommandTimes& times) {
  // Of a command not yet seen complete, the host knows only that it was enqueued.
  const HostTime busy_until = last_done_ <= times.entered ? last_done_ : last_returned_;
  const bool gap_known = is_known(busy_until) && is_known(times.entered);
  const std::int64_t idle = gap_known ? std::max<std::int64_t>(times.entered - busy_until, 0) : 0;
  last_returned_ = std::max({last_returned_, times.entered, times.returned});
  last_done_ = std::max({last_done_, last_returned_, times.done});
  if (times.usable == 0 || !is_known(times.entered)) return;

  ++course_.commands;
  waiting_.push_back({times.pin(), times.last().value, idle});
  if (!course_.seed && waiting_.size() < kSeedVoters) return;
  drain();
}

ClockCourse CourseFinder::finish() {
  if (!waiting_.empty()) drain();
  while (!dissent_.empty()) {
    resolve_dissent();
    drain();
  }
  classify_losses();
  return std::move(course_);
}

// The host cannot see every idle spell, so one habit of losing time explains all losses.
void CourseFinder::classify_losses() {
  JumpSummary& idle = course_.idle_losses;
  // A single loss is no habit if the clock ran through an idle spell as long.
  const bool seen_idle = idle.count == 1
                             ? longest_idle_counted_ < longest_idle_lost_
                             : idle.count > 0 && 8 * idle.count >= unexplained_losses_.count;
  const bool only_when_drained = idle.count + unexplained_losses_.count >= kHabit &&
                                 4 * losses_while_busy_ <= unexplained_losses_.count &&
                                 course_.steps.count == 0;
  add_to(idle, unexplained_losses_);
  if (seen_idle || only_when_drained) return;
  add_to(course_.steps, std::exchange(idle, {}));
  for (Jump& jump : course_.jumps) jump.idle = false;
}

// A bad first command must not condemn the rest, so the first commands vote.
void CourseFinder::choose_seed() {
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
  const auto dissenter =
      std::ranges::find_if(voters, [&](const Pin& v) { return !agree(first, v); });
  // The first few are right too if the offset then changes for good, in a way that has a cause.
  const auto change_is_credible = [&] {
    const std::size_t before = dissenter - voters.begin();
    if (before >= kFinalDissent) return true;
    if (before == 0) return false;
    const Loss loss =
        loss_between(dissenter[-1], *dissenter, *clock_.conflict(first.stamp, dissenter->stamp));
    return loss == Loss::kWhileIdle || (loss == Loss::kUnexplained && before > 1);
  };
  const bool no_majority = 2 * static_cast<std::size_t>(votes(winner).first) <= voters.size();
  const bool jump_follows =
      dissenter != voters.end() &&
      std::none_of(dissenter, voters.end(), [&](const Pin& v) { return agree(first, v); }) &&
      (no_majority || change_is_credible());
  course_.seed = jump_follows || agree(first, winner) ? first.stamp : winner.stamp;
  settled_.add(*course_.seed, clock_);
  current_ = settled_;
}

void CourseFinder::drain() {
  if (!course_.seed && !waiting_.empty()) choose_seed();
  while (!waiting_.empty()) {
    const Pin pin = waiting_.front();
    waiting_.pop_front();
    consider(pin);
    if (dissent_.size() >= kLastingDissent || undecided_ >= kMaxUndecided) resolve_dissent();
  }
}

void CourseFinder::consider(const Pin& pin) {
  if (current_.conflict(pin.stamp, clock_)) {
    if (pin.stamp.command > course_.seed->command) dissent_.push_back(pin);
    return;
  }
  if (!dissent_.empty() && !clock_.conflict(dissent_.back().stamp, pin.stamp)) {
    // After a pause, the allowed drift covers both offsets. The typical drift may not.
    const ClockModel steady = clock_.drifting(drift::kTypical);
    const bool fits_dissent = !steady.conflict(dissent_.back().stamp, pin.stamp);
    const bool fits_current = !current_.conflict(pin.stamp, steady);
    if (fits_dissent && !fits_current) return dissent_.push_back(pin);
    if (fits_dissent || !fits_current) {
      ++undecided_;
      return;
    }
  }
  course_.dissenters += dissent_.size();
  dissent_.clear();
  undecided_ = 0;
  longest_idle_counted_ = std::max(longest_idle_counted_, pin.idle_before);
  accept(pin);
}

void CourseFinder::accept(const Pin& pin) {
  current_.add(pin.stamp, clock_);
  recent_.push_back(pin);
  if (recent_.size() <= kRecallablePins) return;
  settled_.add(recent_.front().stamp, clock_);
  recent_.pop_front();
}

// Decides about the first dissenter. The others go back to be considered again.
void CourseFinder::resolve_dissent() {
  const Pin first = dissent_.front();
  const bool lasting = dissent_.size() >= kFinalDissent;
  if (lasting && expose_recent_pins()) {
    waiting_.insert(waiting_.begin(), dissent_.begin(), dissent_.end());
  } else {
    const auto conflict = current_.conflict(first.stamp, clock_);
    const auto has_known_cause = [&] {
      const Loss loss =
          recent_.empty() ? Loss::kNone : loss_between(recent_.back(), first, *conflict);
      return loss == Loss::kWhileIdle ||
             (loss != Loss::kNone && course_.idle_losses.count + unexplained_losses_.count > 1) ||
             !wrap_name(*conflict, clock_, resolution_).empty();
    };
    if (conflict && (lasting || has_known_cause())) add_jump(first, *conflict);
    waiting_.insert(waiting_.begin(), dissent_.begin() + 1, dissent_.end());
  }
  dissent_.clear();
  undecided_ = 0;
}

// A wrong reading just after a pause agrees with the past, and only then shows itself.
bool CourseFinder::expose_recent_pins() {
  const ClockModel steady = clock_.drifting(drift::kTypical);
  const auto fits_settled = [&](const Pin& pin) { return !settled_.conflict(pin.stamp, steady); };
  if (settled_.empty() || !std::ranges::all_of(dissent_, fits_settled)) return false;

  const std::size_t before = recent_.size();
  std::erase_if(recent_, [&](const Pin& pin) {
    const auto witness = std::ranges::find_if(dissent_, [&](const Pin& other) {
      return clock_.conflict(pin.stamp, other.stamp).has_value();
    });
    if (witness == dissent_.end()) return false;
    if (course_.exposed_later.size() < kMaxExposed) {
      course_.exposed_later[pin.stamp.command] = witness->stamp;
    }
    return true;
  });
  current_ = settled_;
  for (const Pin& pin : recent_) current_.add(pin.stamp, clock_);
  return recent_.size() < before;
}

CourseFinder::Loss CourseFinder::loss_between(const Pin& before, const Pin& pin,
                                              const Conflict& conflict) const {
  const std::int64_t lost = -jump_size(conflict, clock_).estimate;
  // A clock that stops never reads less than it did.
  if (lost <= 0 || clock_.precedes(pin.stamp, before.stamp)) return Loss::kNone;
  const std::int64_t counted = clock_.span(before.last_reading, pin.stamp.value);
  if (counted < -lost / 16 - clock_.tolerance()) return Loss::kWhileBusy;
  const bool fits_idle_spell = pin.idle_before >= lost / 2 && lost >= pin.idle_before / 4;
  if (!wrap_name(conflict, clock_, resolution_).empty()) return Loss::kWhileBusy;
  return fits_idle_spell ? Loss::kWhileIdle : Loss::kUnexplained;
}

void CourseFinder::add_jump(const Pin& pin, const Conflict& conflict) {
  const Loss loss = recent_.empty() ? Loss::kNone : loss_between(recent_.back(), pin, conflict);
  const bool idle = loss != Loss::kNone;
  losses_while_busy_ += loss == Loss::kWhileBusy ? 1 : 0;
  JumpSummary& summary = loss == Loss::kWhileIdle ? course_.idle_losses
                         : idle                   ? unexplained_losses_
                                                  : course_.steps;
  add_to(summary, {1, std::abs(jump_size(conflict, clock_).estimate), conflict});
  if (loss == Loss::kWhileIdle) longest_idle_lost_ = std::max(longest_idle_lost_, pin.idle_before);

  if (course_.jumps.size() < kMaxJumps) {
    const HostTime from = std::min(conflict.first.earliest, conflict.second.earliest);
    const HostTime previous = course_.jumps.empty() ? kNoTime : course_.jumps.back().to;
    const HostTime to = std::max({pin.stamp.earliest, pin.stamp.latest, previous});
    course_.jumps.push_back({pin.stamp.command, from, to, idle});
  } else if (!course_.lost_from) {
    course_.lost_from = pin.stamp.command;
  }
  settled_ = current_ = {};
  recent_.clear();
  accept(pin);
}

}  // namespace clwitness
