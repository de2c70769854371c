#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <random>
#include <variant>

#include "tools/check/check.h"

namespace clwitness::test {

inline constexpr std::int64_t kUs = 1000;
inline constexpr std::int64_t kMs = 1000 * kUs;
inline constexpr std::int64_t kSecond = 1000 * kMs;
inline constexpr CommandType kWrite = 0x11F4;
inline constexpr DeviceTime kEpoch = 7'000'000'000'000;

// A run on an honest device, built call by call. Tests then spoil its counters.
class Scenario {
 public:
  explicit Scenario(std::uint32_t seed = 1) : random_(seed) {}

  Command& enqueue(CommandType type, std::int64_t duration, std::uint32_t queue = 1,
                   const std::vector<CommandId>& wait_list = {});
  void finish();
  void sleep(std::int64_t duration) { now_ += duration; }
  // Launches of about that duration, each waited for, with a pause after each.
  void loop(int launches, std::int64_t duration, std::int64_t pause = 0);
  void query(CommandId id, Counter counter, std::optional<Reading> answer = {});
  void snapshot(std::int64_t realtime_step = 0, std::int64_t suspended = 0);
  void read_timer(std::int64_t error = 0);

  // Changes every reading. `change` gets the true time of the reading, and the reading.
  void bend_clock(const std::function<DeviceTime(HostTime, DeviceTime)>& change);

  Command& operator[](CommandId id) { return commands.at(id); }
  HostTime now() const { return now_; }
  Table table() const;
  FileVerdict check() const { return JudgedTrace(table()).verdict(); }

  std::deque<Command> commands;
  Device device{
      .name = "device", .version = "OpenCL 3.0", .platform_version = "OpenCL 3.0", .resolution = 1};
  Queue::Profiling profiling = Queue::Profiling::kAsked;
  bool in_order = true;
  std::string kernel = "step";  // the name of the next launches

 private:
  using Item = std::variant<CommandId, Call, ProfilingQuery, ClockSnapshot, TimerSample>;

  std::int64_t about(std::int64_t duration) {
    return duration + static_cast<std::int64_t>(random_() % (duration / 8 + 1));
  }

  std::mt19937_64 random_;
  std::deque<Shape> shapes_;
  HostTime now_ = 0;
  std::map<std::uint32_t, HostTime> busy_until_;
  std::vector<Item> items_;
  std::size_t unfinished_ = 0;
};

void shift(Command& command, std::initializer_list<Counter> counters, std::int64_t amount);
void set_all(Command& command, DeviceTime value);
std::vector<std::string> rules_of(const FileVerdict& verdict);

}  // namespace clwitness::test
