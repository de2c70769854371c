#include "tools/durations/idle_samples.h"

#include "tools/verdict/finding.h"

namespace clwitness::durations {
namespace {

constexpr std::size_t kMaxKeptCommands = 1U << 21;
constexpr std::size_t kMaxKeptSamples = 1U << 17;
constexpr std::ptrdiff_t kNeighbourSearch = 64;

// The launch beside another on its queue. Absent when that is unknown; null when there is none.
std::optional<const Launch*> neighbour(const BusyStretch& stretch, std::ptrdiff_t index,
                                       std::ptrdiff_t direction, bool goes_on) {
  const std::vector<Launch>& launches = stretch.launches();
  const Launch& launch = launches[index];
  if (!launch.in_order && launches.size() > 1) return std::nullopt;
  for (std::ptrdiff_t steps = 1; steps <= kNeighbourSearch; ++steps) {
    const std::ptrdiff_t at = index + steps * direction;
    if (at < 0 || at >= std::ssize(launches))
      return goes_on ? std::nullopt : std::optional<const Launch*>(nullptr);
    const Launch& other = launches[at];
    if (other.queue != launch.queue) continue;
    const Launch& earlier = direction < 0 ? other : launch;
    const Launch& later = direction < 0 ? launch : other;
    if (later.ready >= earlier.done) return nullptr;
    return follows_on_queue(earlier, later) ? std::optional(&other) : std::nullopt;
  }
  return std::nullopt;
}

// Takes the times on the host's clock that make each idle time shortest.
class IdleMeter {
 public:
  IdleMeter(const Launch& launch, const HostWaits& waits)
      : launch_(launch),
        wait_began_(launch.alone >= 0 ? launch.returned : waits.began(launch.done)),
        placed_(launch.since_queued >= 0) {}

  bool watched() const { return placed_ && is_known(wait_began_); }

  bool host_late() const {
    return launch_.done - std::max({launch_.returned, launch_.ready, wait_began_}) <
           launch_.window() / 2;
  }

  std::optional<std::int64_t> before(const Launch* previous) const {
    if (launch_.held || (previous == nullptr && !placed_)) return std::nullopt;
    std::int64_t idle = previous != nullptr ? gap_between(*previous, launch_) : INT64_MAX;
    if (placed_) {
      const HostTime could_start = std::max({launch_.returned, launch_.ready, wait_began_});
      idle = std::min(idle, launch_.entered + launch_.since_queued - could_start);
    }
    return std::max<std::int64_t>(idle, 0);
  }

  std::optional<std::int64_t> after(const Launch* next, bool is_lone) const {
    if (next != nullptr && (next->held || next->first)) return std::nullopt;
    std::int64_t idle = next != nullptr ? gap_between(launch_, *next) : INT64_MAX;
    if (placed_) {
      const HostTime end = launch_.entered + launch_.since_queued + launch_.duration;
      const HostTime until = next != nullptr ? std::min(end + idle, launch_.done) : launch_.done;
      const HostTime latest_end = end + launch_.returned - launch_.entered;
      idle = std::min({idle, launch_.done - latest_end, until - std::max(end, wait_began_)});
    } else if (next == nullptr) {
      if (!is_lone) return std::nullopt;
      idle = launch_.done - std::max({launch_.returned, launch_.ready, wait_began_}) -
             launch_.duration;
    }
    return std::max<std::int64_t>(idle, 0);
  }

 private:
  const Launch& launch_;
  HostTime wait_began_;
  bool placed_;  // QUEUED ties its counters to the host's clock
};

IdleSample sample_of(const BusyStretch& stretch, std::ptrdiff_t index, bool ended,
                     const HostWaits& waits) {
  const Launch& launch = stretch.launches()[index];
  const auto previous = neighbour(stretch, index, -1, stretch.continues_earlier_part());
  const auto next = neighbour(stretch, index, 1, !ended);
  const IdleMeter meter(launch, waits);
  IdleSample sample{.launch = launch,
                    .follows_command = previous.value_or(nullptr) != nullptr,
                    .precedes_command = next.value_or(nullptr) != nullptr,
                    .host_late = meter.host_late()};
  if (previous) sample.before = meter.before(*previous);
  if (next && !stretch.is_disturbed(launch)) {
    sample.after = meter.after(*next, previous && *previous == nullptr);
    sample.watched = meter.watched() && (stretch.has_one_queue() || *next == nullptr);
  }
  if (previous && launch.since_submit >= 0) {
    sample.start_delay = *previous == nullptr
                             ? launch.since_submit
                             : std::min(launch.since_submit, gap_between(**previous, launch));
  }
  return sample;
}

// Below `count`, and as good as random. The same on each run, so that verdicts repeat.
std::uint64_t draw(CommandId id, std::uint64_t count) {
  std::uint64_t hash = (id + 1) * 0x9e3779b97f4a7c15;
  hash = (hash ^ (hash >> 32)) * 0xbf58476d1ce4e5b9;
  return (hash >> 32) * std::min<std::uint64_t>(count, UINT32_MAX) >> 32;
}

bool is_checked(const Launch& launch) {
  return launch.row().command_class == CommandClass::kKernel && launch.series->has_work;
}

}  // namespace

void IdleSampler::count(const Launch& launch) {
  if (!is_checked(launch)) return;
  SeriesSamples& samples = entry_of(series_, *launch.series);
  samples.series = launch.series;
  ++samples.timed;
  samples.least_duration = std::min(samples.least_duration, launch.duration);
  samples.most_duration = std::max(samples.most_duration, launch.duration);
  if (samples.commands.size() < kListedCommands && kept_commands_ < kMaxKeptCommands) {
    samples.commands.push_back(launch.id);
    ++kept_commands_;
  }
  if (launch.duration > kNoTimeAtAll) return;
  ++samples.timeless;
  samples.latest_timeless = launch;
}

void IdleSampler::add(const BusyStretch& stretch, bool ended, const HostWaits& waits) {
  const std::vector<Launch>& launches = stretch.launches();
  const auto duration = [](const IdleSample& sample) { return sample.launch.duration; };
  for (std::ptrdiff_t index = 0; index < std::ssize(launches); ++index) {
    const Launch& launch = launches[index];
    if (!is_checked(launch)) continue;
    SeriesSamples& samples = series_[launch.series->index];
    if (launches.size() == 1 && stretch.is_disturbed(launch)) ++samples.excused;
    if (launch.first || (samples.random.empty() && kept_samples_ >= kMaxKeptSamples)) continue;

    std::vector<IdleSample>& random = samples.random;
    const std::uint64_t place = draw(launch.id, ++samples.warm);
    if (random.size() < SeriesSamples::kRandom) {
      random.push_back(sample_of(stretch, index, ended, waits));
      kept_samples_ += 2;
    } else if (place < random.size()) {
      random[place] = sample_of(stretch, index, ended, waits);
    }

    std::vector<IdleSample>& shortest = samples.shortest;
    if (shortest.size() == SeriesSamples::kShortest) {
      if (launch.duration >= duration(shortest.front())) continue;
      std::ranges::pop_heap(shortest, {}, duration);
      shortest.pop_back();
    }
    shortest.push_back(sample_of(stretch, index, ended, waits));
    std::ranges::push_heap(shortest, {}, duration);
  }
}

}  // namespace clwitness::durations
