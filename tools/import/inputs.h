#pragma once

#include <filesystem>

#include "tools/base/progress.h"
#include "tools/table/table.h"

namespace clwitness {

// Reads a trace, or imports a table or a log. What import has to say goes to standard error.
Table read_input(const std::filesystem::path& file, Progress* progress = nullptr);

}  // namespace clwitness
