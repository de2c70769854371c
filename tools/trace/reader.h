#pragma once

#include <filesystem>

#include "tools/base/progress.h"
#include "tools/table/table.h"
#include "tools/trace/input_file.h"

namespace clwitness {

// Decodes a trace, and advances `progress` by the bytes read. A cut or damaged file is read as far
// as it can be trusted (see Integrity). An empty, foreign or too new file, or one past the limits,
// is an InputError.
Table read_trace(const std::filesystem::path& file, Progress* progress = nullptr);

// The same for a trace that stands in for `file`.
Table read_trace(const std::filesystem::path& file, InputFile input, Progress* progress);

}  // namespace clwitness
