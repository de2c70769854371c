#include "tests/fuzz/story.h"

#include <CL/cl.h>

#include <algorithm>

namespace clwitness::fuzz {
namespace {

constexpr std::uint64_t kFirstMoment = 1'000'000'000'000;
constexpr int kMostDriftPpm = 900;
constexpr std::array<std::uint64_t, 6> kTicks = {1, 1, 32, 52, 1000, 1'000'000};
constexpr std::array<std::uint32_t, 6> kTypes = {
    CL_COMMAND_NDRANGE_KERNEL, CL_COMMAND_NDRANGE_KERNEL, CL_COMMAND_WRITE_BUFFER,
    CL_COMMAND_MAP_BUFFER,     CL_COMMAND_MARKER,         CL_COMMAND_BARRIER};

// Reads choices off the input; all are 0 once it is used up.
class Chooser {
 public:
  explicit Chooser(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  bool used_up() const { return next_ >= bytes_.size(); }
  std::uint64_t below(std::uint64_t limit) { return byte() % limit; }

  // From nothing to about a minute, with each order of magnitude as likely.
  std::uint64_t duration() {
    const std::uint64_t choice = byte();
    return (choice & 7) << (choice >> 3);
  }

  // Near 0, near 2^63, near 2^64, or anywhere.
  std::uint64_t reading() {
    const std::uint64_t kind = below(4);
    const std::uint64_t near = duration();
    if (kind == 3) return near * 0x9E3779B97F4A7C15;
    return kind == 0 ? near : (kind << 63) - near;
  }

 private:
  std::uint64_t byte() { return used_up() ? 0 : bytes_[next_++]; }

  std::span<const std::uint8_t> bytes_;
  std::size_t next_ = 0;
};

struct StoryClock {
  std::uint64_t epoch = 0;
  std::uint64_t tick = 1;
  std::int64_t drift_ppm = 0;

  DeviceTime read(std::uint64_t moment) const {
    const auto elapsed = static_cast<std::int64_t>(moment - kFirstMoment);
    const std::uint64_t counted = elapsed + elapsed * drift_ppm / 1'000'000;
    return epoch + counted / tick * tick;
  }
};

class Teller {
 public:
  explicit Teller(std::span<const std::uint8_t> choices) : choose_(choices) {
    story_.honest = choose_.below(2) == 0;
    story_.as_table = choose_.below(4) == 3;
    for (std::uint32_t device = 0; device < kStoryDevices; ++device) {
      clocks_[device] = {choose_.reading(), kTicks[choose_.below(kTicks.size())],
                         (static_cast<int>(choose_.below(7)) - 3) * kMostDriftPpm / 3};
      story_.resolutions[device] = story_.honest ? clocks_[device].tick : choose_.reading();
    }
  }

  Story tell() && {
    while (!choose_.used_up()) {
      const std::uint64_t move = choose_.below(16);
      if (move < 8) enqueue();
      if (move == 8 || move == 9) finish(choose_.below(kStoryQueues));
      if (move == 10 && !story_.events.empty()) wait_for(recent_event());
      if (move == 11) now_ += choose_.duration();
      if (move == 12) create_user_event();
      if (move == 13) read_timer(choose_.below(kStoryDevices));
      if (move == 14 && !story_.events.empty()) query(recent_event());
      if (move == 15 && !story_.honest) break_clock(clocks_[choose_.below(kStoryDevices)]);
    }
    for (std::uint32_t queue = 0; queue < kStoryQueues; ++queue) finish(queue);
    return std::move(story_);
  }

 private:
  struct QueueState {
    std::uint64_t all_end = 0;
    std::uint64_t barrier_ends = 0;
    std::vector<std::size_t> unseen;
  };

  // No two records have the same time.
  std::uint64_t pass(std::uint64_t duration) { return now_ += duration + 1; }

  std::size_t recent_event() {
    const std::size_t count = story_.events.size();
    return count - 1 - choose_.below(std::min<std::size_t>(count, 8));
  }

  void create_user_event() {
    StoryEvent event{.user_event = true, .entered = pass(0)};
    event.returned = pass(0);
    event.ends = event.returned + 1 + choose_.duration();
    story_.events.push_back(std::move(event));
  }

  std::uint64_t release_time(const StoryEvent& event) const {
    const QueueState& queue = queues_[event.queue];
    const bool waits_for_all = event.queue != kUnorderedQueue ||
                               (event.wait_list.empty() && (event.type == CL_COMMAND_MARKER ||
                                                            event.type == CL_COMMAND_BARRIER));
    std::uint64_t time = waits_for_all ? queue.all_end : queue.barrier_ends;
    for (const std::size_t awaited : event.wait_list) {
      time = std::max(time, story_.events[awaited].ends);
    }
    return time;
  }

  void enqueue() {
    StoryEvent event{.queue = static_cast<std::uint32_t>(choose_.below(kStoryQueues)),
                     .type = kTypes[choose_.below(kTypes.size())],
                     .sampled = choose_.below(8) != 7,
                     .entered = pass(0)};
    if (choose_.below(4) == 3 && !story_.events.empty()) {
      const std::size_t awaited = recent_event();
      if (story_.events[awaited].sampled) event.wait_list.push_back(awaited);
    }

    std::array<std::uint64_t, kCounterCount> moments{};
    moments[kQueued] = now_ += choose_.duration();
    event.returned = pass(choose_.duration());
    moments[kSubmit] = moments[kQueued] + choose_.duration();
    moments[kStart] = std::max(moments[kSubmit], release_time(event)) + choose_.duration();
    moments[kEnd] = moments[kComplete] = event.ends = moments[kStart] + choose_.duration();
    for (const Counter counter : kAllCounters) {
      event.counters[counter] = {.value = clocks_[device_of(event.queue)].read(moments[counter]),
                                 .state = Reading::State::kValue};
    }
    if (!story_.honest && choose_.below(4) == 3) lie(event);

    QueueState& queue = queues_[event.queue];
    queue.all_end = std::max(queue.all_end, event.ends);
    if (event.type == CL_COMMAND_BARRIER) queue.barrier_ends = event.ends;
    queue.unseen.push_back(story_.events.size());
    story_.events.push_back(std::move(event));
  }

  void lie(StoryEvent& event) {
    const std::uint64_t kind = choose_.below(5);
    const std::uint64_t counters = choose_.below(1U << kCounterCount);
    const std::uint64_t amount = choose_.reading();
    for (const Counter counter : kAllCounters) {
      if ((counters >> counter & 1) == 0) continue;
      Reading& reading = event.counters[counter];
      if (kind == 0) reading.value += amount;
      if (kind == 1) reading.value = amount;
      if (kind == 2) reading = {.error = -7, .state = Reading::State::kFailed};
      if (kind == 3) reading = {.state = Reading::State::kUnwritten};
      if (kind == 4 && !story_.events.empty()) reading = story_.events.back().counters[counter];
    }
  }

  void break_clock(StoryClock& clock) {
    clock.epoch += choose_.reading();
    if (choose_.below(4) == 3) clock.drift_ppm = (static_cast<int>(choose_.below(5)) - 2) * 488'000;
  }

  void wait_until(StoryCall::Kind kind, std::size_t subject, std::uint64_t end) {
    const std::uint64_t entered = pass(0);
    now_ = std::max(now_, end);
    story_.calls.push_back({kind, subject, entered, pass(choose_.duration())});
  }

  void see_done(StoryEvent& event) {
    if (!event.seen_done && event.sampled && !event.user_event) event.seen_done = now_;
  }

  void finish(std::size_t queue) {
    wait_until(StoryCall::Kind::kFinish, queue, queues_[queue].all_end);
    for (const std::size_t event : queues_[queue].unseen) see_done(story_.events[event]);
    queues_[queue].unseen.clear();
  }

  void wait_for(std::size_t index) {
    if (!story_.events[index].sampled) return;
    wait_until(StoryCall::Kind::kWait, index, story_.events[index].ends);
    see_done(story_.events[index]);
  }

  void ask(StoryCall::Kind kind, std::size_t subject, DeviceTime truth) {
    wait_until(kind, subject, 0);
    story_.calls.back().answer = truth + (story_.honest ? 0 : choose_.duration());
  }

  void read_timer(std::size_t device) {
    ask(StoryCall::Kind::kTimer, device, clocks_[device].read(now_ + 1));
  }

  void query(std::size_t index) {
    const StoryEvent& event = story_.events[index];
    if (event.seen_done) ask(StoryCall::Kind::kQuery, index, event.counters[kEnd].value);
  }

  Chooser choose_;
  Story story_;
  std::array<StoryClock, kStoryDevices> clocks_;
  std::array<QueueState, kStoryQueues> queues_;
  std::uint64_t now_ = kFirstMoment;
};

}  // namespace

Story tell_story(std::span<const std::uint8_t> choices) { return Teller(choices).tell(); }

}  // namespace clwitness::fuzz
