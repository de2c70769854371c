#include "tools/report/processes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace clwitness {

constexpr std::size_t kListedProcesses = 256;

std::string process_label(const Process& process) {
  if (process.rank) return fmt::format("rank {} on {}", *process.rank, process.host);
  if (process.pid == 0) return process.program;
  return fmt::format("{} (pid {})", process.program, process.pid);
}

ProcessSummary summarise_process(const FileVerdict& file, const WallTime& wall,
                                 const CommandTable& table) {
  ProcessSummary process{.file = file.info.path,
                         .label = process_label(file.info.process),
                         .rank = file.info.process.rank,
                         .verdict = file.devices.empty() ? Verdict::kInconclusive : Verdict::kClean,
                         .commands = file.info.commands.enqueued(),
                         .wall = wall.wall};
  for (const DeviceVerdict& device : file.devices) {
    process.verdict = std::max(process.verdict, device.verdict);
  }
  double busy = 0;
  bool whole = !wall.devices.empty();
  for (const auto& [index, device] : wall.devices) {
    busy += device.busy;
    whole &= device.unplaced == 0 && device.busy_at_most == device.busy;
  }
  if (whole) process.busy = busy;
  if (wall.shows_waits) process.host_blocked = wall.host_blocked;
  double longest = 0;
  for (const auto& [kind, totals] : table) {
    const double time = totals.all.believed.total;
    if (class_of(kind.type) == CommandClass::kSync || time <= longest) continue;
    longest = time;
    process.longest = kind.phrase();
  }
  return process;
}

void Processes::add(ProcessSummary process) {
  if (process.commands > 0) wall_.add(nearest_integer(process.wall));
  if (process.busy) busy_.add(nearest_integer(*process.busy));
  listed_.push_back(std::move(process));
  if (listed_.size() <= kListedProcesses) return;
  const double typical = typical_time();
  listed_.erase(std::ranges::min_element(listed_, {}, [&](const ProcessSummary& other) {
    // The oddest must survive even where every process has the same findings.
    return oddness(other, typical) + (other.verdict >= Verdict::kSuspect ? 0.25 : 0);
  }));
}

std::optional<Straggler> Processes::straggler() const {
  if (wall_.count() < 2) return std::nullopt;
  const double typical = typical_time();
  const ProcessSummary& oddest = *std::ranges::max_element(
      listed_, {}, [&](const ProcessSummary& process) { return oddness(process, typical); });
  constexpr double kNoticeable = 1e6;
  if (oddness(oddest, typical) < 1.5) return std::nullopt;
  const double time = time_of(oddest).value_or(typical);
  if (std::abs(time - typical) < kNoticeable) return std::nullopt;
  return Straggler{oddest, compares_busy_time(), time, typical};
}

const ProcessSummary& Processes::most_telling() const {
  const std::optional<Straggler> odd = straggler();
  return *std::ranges::max_element(listed_, {}, [&](const ProcessSummary& process) {
    return std::tuple(process.verdict >= Verdict::kSuspect ? process.verdict : Verdict::kClean,
                      odd && odd->process.file == process.file, process.commands);
  });
}

double Processes::typical_time() const {
  return static_cast<double>((compares_busy_time() ? busy_ : wall_).median());
}

std::optional<double> Processes::time_of(const ProcessSummary& process) const {
  if (process.commands == 0) return std::nullopt;
  return compares_busy_time() ? process.busy : process.wall;
}

double Processes::oddness(const ProcessSummary& process, double typical) const {
  const double ratio = (time_of(process).value_or(typical) + 1) / (typical + 1);
  return std::max(ratio, 1 / ratio);
}

}  // namespace clwitness
