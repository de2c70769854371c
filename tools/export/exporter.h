#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tools/base/progress.h"
#include "tools/report/selection.h"
#include "tools/verdict/timing.h"

namespace clwitness {

// Writes one output format.
class Exporter {
 public:
  virtual ~Exporter() = default;

  // Reads the selected part of `file`, on which `verdict` was reached, into the output.
  virtual void add(const std::filesystem::path& file, const FileVerdict& verdict,
                   const Selector& selector, Progress& progress) = 0;
  virtual void finish() = 0;
};

// The finding against the driver that covers a command, as opposed to advice.
inline const Finding* accusation_of(const Timing& timing) {
  const Finding* finding = timing.finding;
  return finding != nullptr && finding->level != Level::kAdvice ? finding : nullptr;
}

// The queue's label in an imported table, or else "q1".
inline std::string queue_label(const TraceInfo& info, const Queue& queue) {
  const auto found = info.queue_labels.find(queue.id);
  return found != info.queue_labels.end() ? found->second : "q" + std::to_string(queue.id);
}

// The paths of a file's regions and the texts of its call sites, each made once.
class PlaceNames {
 public:
  PlaceNames() = default;
  explicit PlaceNames(const TraceInfo& info);

  // Empty for none.
  std::string_view region(RegionId id) const { return name(regions_, id); }
  std::string_view call_site(CallSiteId id) const { return name(call_sites_, id); }

 private:
  // A trace that is still being written may have gained some since it was judged.
  static std::string_view name(const std::vector<std::string>& names, std::size_t id) {
    return id < names.size() ? names[id] : std::string_view();
  }

  std::vector<std::string> regions_;
  std::vector<std::string> call_sites_;
};

// Empty for an unknown one.
constexpr std::string_view exported_basis(Timing::Basis basis) {
  constexpr std::string_view kNames[] = {"", "measured", "corrected", "host-bound", "isolated"};
  return kNames[static_cast<std::size_t>(basis)];
}

}  // namespace clwitness
