#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tools/base/progress.h"
#include "tools/check/check.h"
#include "tools/check/selection.h"
#include "tools/timing/timings.h"

namespace clwitness {

// Writes one output format.
class Exporter {
 public:
  virtual ~Exporter() = default;

  // Writes the selected part of the trace.
  virtual void add(const JudgedTrace& trace, const Selector& selector) = 0;
  virtual void finish() = 0;
};

// The queue's label in an imported table, or else "q1".
inline std::string queue_label(const TraceInfo& info, const Queue& queue) {
  const auto found = info.queue_labels.find(queue.id);
  return found != info.queue_labels.end() ? found->second : "q" + std::to_string(queue.id);
}

// The paths of a file's regions and the texts of its call sites, each made once.
struct PlaceNames {
  PlaceNames() = default;
  explicit PlaceNames(const TraceInfo& info);

  std::vector<std::string> regions;
  std::vector<std::string> call_sites;
};

}  // namespace clwitness
