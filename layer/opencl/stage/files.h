#pragma once

#include "layer/os/file.h"

namespace clwitness::layer {

// Absent for a file that cannot be read, or is longer.
std::optional<std::string> read_file(const std::string& path, std::size_t most_bytes);

// Makes a file that only its owner can read, and that is whole once it has its name. EEXIST when
// that is taken, unless `replace`.
os::Error write_private_file(const std::string& path, std::string_view bytes, bool replace = false);

}  // namespace clwitness::layer
