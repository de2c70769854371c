#pragma once

#include <filesystem>

#include "tools/base/progress.h"
#include "tools/model/observer.h"

namespace clwitness {

// Streams one trace file into `observer`, in bounded memory, and advances `progress` by the bytes
// read. A cut or damaged file is read as far as it can be trusted (see Integrity). An empty,
// foreign or too new file, or one past the limits, is an InputError.
TraceInfo read_trace(const std::filesystem::path& file, TraceObserver& observer,
                     Progress* progress = nullptr);

}  // namespace clwitness
