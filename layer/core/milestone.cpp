#include "layer/core/milestone.h"

#include <array>
#include <atomic>
#include <new>

#include "layer/os/environment.h"
#include "layer/os/file.h"
#include "layer/os/process.h"

namespace clwitness::layer {

void reach(Milestone milestone) noexcept try {
  static std::array<std::atomic<bool>, 'Z' - 'A' + 1> reached{};
  const char letter = static_cast<char>(milestone);
  if (reached[letter - 'A'].exchange(true)) return;
  const os::ErrnoKeeper errno_keeper;
  if (const auto path = os::environment_value(kMilestonesVariable)) {
    os::append_to_file(*path, {&letter, 1});
  }
} catch (const std::bad_alloc&) {
  // Only an explanation is lost.
}

}  // namespace clwitness::layer
