#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "tools/base/progress.h"
#include "tools/verdict/timing.h"

namespace clwitness {

// Writes one output format.
class Exporter {
 public:
  virtual ~Exporter() = default;

  // Replays `file`, on which `verdict` was reached, into the output.
  virtual void add(const std::filesystem::path& file, const FileVerdict& verdict,
                   Progress& progress) = 0;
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

// Empty for an unknown one.
constexpr std::string_view exported_basis(Timing::Basis basis) {
  constexpr std::string_view kNames[] = {"", "measured", "corrected", "host-bound"};
  return kNames[static_cast<std::size_t>(basis)];
}

}  // namespace clwitness
