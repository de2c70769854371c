#include "layer/os/process.h"

#include <unistd.h>

namespace clwitness::layer::os {

void write_standard_error(std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace clwitness::layer::os
