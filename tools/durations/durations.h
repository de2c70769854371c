#pragma once

#include <functional>

#include "tools/model/observer.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

// Feeds one trace to an observer, the same each time, and returns its TraceInfo.
using TraceSource = std::function<TraceInfo(TraceObserver&)>;

// The verdict of `judge`, with the duration rows and the findings of this library added. It shares
// the first pass that `judge` takes, and takes one of its own only to correct for a wrong unit.
FileVerdict with_durations(const TraceSource& source,
                           const std::function<FileVerdict(const TraceSource&)>& judge);

}  // namespace clwitness
