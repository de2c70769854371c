#pragma once

#include <filesystem>
#include <string>

namespace clwitness::os {

// The part of bar_to_attaching that all POSIX systems share.
std::string bar_by_identity(const std::filesystem::path& program);

}  // namespace clwitness::os
