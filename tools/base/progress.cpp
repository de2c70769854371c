#include "tools/base/progress.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tools/os/files.h"

namespace clwitness {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

Progress::Progress(std::string label, std::uint64_t total)
    : label_(std::move(label)),
      total_(std::max<std::uint64_t>(total, 1)),
      next_update_(os::is_terminal(stderr) ? steady_clock::now() + milliseconds(500)
                                           : steady_clock::time_point::max()) {}

Progress::~Progress() {
  if (shown_) std::fputs("\r\x1b[K", stderr);
}

void Progress::extend(std::uint64_t more_work) {
  const std::lock_guard lock(mutex_);
  total_ += more_work;
}

void Progress::advance(std::uint64_t amount) {
  const std::lock_guard lock(mutex_);
  done_ = std::min(done_ + amount, total_);
  const auto now = steady_clock::now();
  if (now < next_update_) return;
  next_update_ = now + milliseconds(100);
  shown_ = true;
  std::fputs(fmt::format("\r{} {}%", label_, done_ * 100 / total_).c_str(), stderr);
}

}  // namespace clwitness
