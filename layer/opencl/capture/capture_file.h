#pragma once

#include "layer/opencl/capture/launch.h"
#include "layer/os/file.h"

namespace clwitness::layer::capture {

// As a clwitness.v1.Capture.
std::string encode_capture(const Launch& launch);
std::string marked_as_repeated(std::string capture);

// Equal for launches that had the same values as arguments, and left the same contents.
std::uint64_t hash_of_outcome(const Launch& launch);

std::optional<std::string> read_file(const std::string& path, std::size_t most_bytes);

// Makes a file that only its owner can read, and that is whole once it has its name. EEXIST when
// that is taken, unless `replace`.
os::Error write_private_file(const std::string& path, std::string_view bytes, bool replace = false);

}  // namespace clwitness::layer::capture
