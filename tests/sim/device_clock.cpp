#include "tests/sim/device_clock.h"

#include <cmath>
#include <numbers>

namespace clwitness::sim {
namespace {

constexpr Moment kSecond = 1'000'000'000;
// Two host readings around a system clock's that lie further apart were interrupted.
constexpr Moment kWidestSample = 2000;
// Linux slews by at most a tenth, so a faster change of offset is a step.
constexpr Number kFastestSlew = 0.11;
constexpr Number kWanderPeriod = kSecond;

Moment read_system_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

std::uint64_t modulo_2_64(Number value) {
  return value < 0 ? -static_cast<std::uint64_t>(-value) : static_cast<std::uint64_t>(value);
}

}  // namespace

Moment host_now() { return read_system_clock(CLOCK_MONOTONIC_RAW); }

void sleep_for(Moment nanoseconds) {
  timespec left{nanoseconds / kSecond, nanoseconds % kSecond};
  while (nanoseconds > 0 && nanosleep(&left, &left) != 0) {
  }
}

DeviceClock::DeviceClock(const DeviceScript& script, std::size_t device_index)
    : script_(script), origin_(now()) {
  epoch_ = script.follow ? script.epoch.value_or(0) + followed_clock(origin_)
                         : script.epoch.value_or(7654321987654.0L * (device_index + 1));
}

Moment DeviceClock::now() {
  if (!script_.follow || script_.follow == CLOCK_MONOTONIC_RAW) return host_now();
  for (Moment widest = kWidestSample;; widest += kWidestSample / 10) {
    const Moment before = host_now();
    const Moment system = read_system_clock(*script_.follow);
    const Moment width = host_now() - before;
    if (width > widest) continue;
    const Moment moment = before + width / 2;
    const bool resumed =
        !system_offsets_.empty() && system - moment - system_offsets_.rbegin()->second > kSecond;
    system_offsets_[moment] = system - moment;
    if (resumed && script_.reset_on_resume) jump(moment, -epoch_ - elapsed(moment) + kSecond);
    return moment;
  }
}

void DeviceClock::jump(Moment moment, Number nanoseconds) {
  const Number total = (jumps_.empty() ? 0 : jumps_.rbegin()->second) + nanoseconds;
  jumps_[moment] = total;
}

Number DeviceClock::followed_clock(Moment moment) const {
  if (system_offsets_.empty()) return moment;
  const auto after = system_offsets_.lower_bound(moment);
  if (after == system_offsets_.begin()) return moment + after->second;
  const auto before = std::prev(after);
  if (after == system_offsets_.end()) return moment + before->second;

  const Number gap = after->first - before->first;
  const Number change = after->second - before->second;
  const Number share = (moment - before->first) / gap;
  const bool stepped = std::abs(change) > kFastestSlew * gap + kWidestSample;
  return moment + before->second + change * (stepped ? std::round(share) : share);
}

Number DeviceClock::elapsed(Moment moment) const {
  constexpr Number kAngularRate = 2 * std::numbers::pi_v<Number> / kWanderPeriod;
  const Number time = followed_clock(moment) - followed_clock(origin_);
  const Number wander = script_.wander_ppm * std::sin(time * kAngularRate) / kAngularRate;
  const auto next_jump = jumps_.upper_bound(moment);
  const Number jumped = next_jump == jumps_.begin() ? 0 : std::prev(next_jump)->second;
  return time + (time * script_.drift_ppm + wander) / 1e6 + jumped;
}

std::uint64_t DeviceClock::read(Moment moment) const {
  Number counts = std::floor(elapsed(moment) * script_.rate / script_.tick) * script_.tick;
  if (script_.float_age) counts = static_cast<float>(counts + *script_.float_age);
  if (script_.wrap_bits) {
    const Number period = std::exp2(*script_.wrap_bits) * script_.tick;
    return modulo_2_64(std::fmod(epoch_ + period + counts, period));
  }
  return modulo_2_64(epoch_) + modulo_2_64(counts);
}

}  // namespace clwitness::sim
