#include "tools/check/check.h"

#include <fmt/core.h>

#include "tools/base/parallel.h"
#include "tools/base/text.h"
#include "tools/calibration/judge.h"
#include "tools/check/device_check.h"
#include "tools/import/import.h"
#include "tools/mistakes/mistakes.h"
#include "tools/rules/duration_collapsed.h"
#include "tools/trace/trace_files.h"
#include "tools/verdict/merge.h"

namespace clwitness {
namespace {

void note_not_isolated(const Timings& timings, FileVerdict& verdict) {
  std::map<std::size_t, std::uint64_t> by_device;
  timings.for_each_by_queue([&](CommandId id, const Timing& timing) {
    if (timing.finished() && timing.works() &&
        !is_known(timings.table().commands.isolated_from[id])) {
      ++by_device[timing.shape->queue.device];
    }
  });
  for (const auto& [device, count] : by_device) {
    if (verdict.devices[device].device.api != Api::kOpenCl) continue;
    verdict.devices[device].notes.push_back(fmt::format(
        "Not isolated: {}. Such a command waited for a user event or another thread, or ran too "
        "long, so --serialize let it run as it was.",
        counted(count, "command")));
  }
}

}  // namespace

JudgedTrace::JudgedTrace(const std::filesystem::path& file, Progress* progress)
    : JudgedTrace(read_input(file, progress), file) {}

JudgedTrace::JudgedTrace(Table decoded, const std::filesystem::path& file)
    : table_(std::move(decoded)), verdict_{table_.info} {
  for (std::size_t device = 0; device < table_.info.devices.size(); ++device) {
    verdict_.devices.push_back(check_device(table_, device, faults_));
  }
  for (const Skipped& skipped : table_.skipped) {
    if (skipped.shape == nullptr || skipped.shape->queue.device >= verdict_.devices.size())
      continue;
    verdict_.devices[skipped.shape->queue.device].commands.untimed += skipped.count;
  }

  timings_.emplace(table_, verdict_.devices, faults_);
  const auto add_faults = [&](std::vector<Finding> more) {
    for (Finding& finding : more) {
      DeviceVerdict& device = verdict_.devices[finding.device];
      mark_in_trust(finding, device.trust);
      device.verdict = std::max(device.verdict, verdict_on({&finding, 1}, true));
      faults_.push_back(std::move(finding));
    }
    timings_.emplace(table_, verdict_.devices, faults_);
  };
  const std::filesystem::path trace = file.empty() ? std::filesystem::path(table_.info.path) : file;
  if (auto found = judge_calibration(trace, *timings_, verdict_.devices))
    add_faults(std::move(*found));

  // The rows are added up meanwhile, and once more in the rare case that durations collapsed.
  auto search = std::async(is_large() ? std::launch::async : std::launch::deferred,
                           find_collapsed_durations, std::cref(*timings_));
  std::optional<Readings> readings(*timings_);
  verdict_.durations = duration_rows(*readings, faults_);
  if (std::vector<Finding> collapsed = search.get(); !collapsed.empty()) {
    add_faults(std::move(collapsed));
    verdict_.durations = duration_rows(readings.emplace(*timings_), faults_);
  }
  std::erase_if(verdict_.durations, [](const DurationRow& row) {
    return row.kind.inner || row.total.all.count + row.total.all.unfinished == 0;
  });
  verdict_.refusals = refusals(table_);
  if (table_.info.process.serialized) note_not_isolated(*timings_, verdict_);

  verdict_.findings = faults_;
  for (const Mistake* mistake : kMistakes) {
    if (table_.queries.size == 0 || verdict_.devices.empty()) break;
    std::ranges::move(mistake->find(*readings, faults_), std::back_inserter(verdict_.findings));
  }
  for (Finding& finding : verdict_.findings) {
    finding.witness.file = table_.info.path;
    finding.witness.host_origin = table_.info.process.host_origin;
  }
}

bool JudgedTrace::is_large() const { return table_.commands.size > 100'000; }

RunVerdict check_files(const std::vector<std::filesystem::path>& files, const KnownFaults& known,
                       const TraceVisitor& also) {
  Progress progress("checking", total_size(files));
  VerdictMerger merger(known);
  parallel_in_order(
      files.size(),
      [&](std::size_t index) {
        const JudgedTrace trace(files[index], &progress);
        if (also) also(index, trace);
        return trace.verdict();
      },
      [&](const FileVerdict& file) { merger.add(file); });
  return merger.result();
}

}  // namespace clwitness
