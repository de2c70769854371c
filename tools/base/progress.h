#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace clwitness {

// A percentage on stderr, shown only on a terminal and only once the work has proved long.
class Progress {
 public:
  Progress(std::string label, std::uint64_t total);
  ~Progress();

  // Thread-safe.
  void advance(std::uint64_t amount);
  void extend(std::uint64_t more_work);

 private:
  std::string label_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  std::chrono::steady_clock::time_point next_update_;
  bool shown_ = false;
  std::mutex mutex_;
};

}  // namespace clwitness
