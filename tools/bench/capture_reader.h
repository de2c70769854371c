#pragma once

#include <filesystem>
#include <vector>

#include "clwitness/v1/capture.pb.h"

namespace clwitness::bench {

using v1::Capture;

// The *.clwc files in a directory, by name.
std::vector<std::filesystem::path> captures_in(const std::filesystem::path& directory);

// A file that is damaged, or whose parts do not fit together, is an InputError.
Capture read_capture(const std::filesystem::path& file);

inline const std::string& contents_after(const Capture::Memory& memory) {
  return memory.after().empty() ? memory.before() : memory.after();
}

}  // namespace clwitness::bench
