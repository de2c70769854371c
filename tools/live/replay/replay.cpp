#include <fmt/core.h>

#include <algorithm>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/check/check.h"
#include "tools/live/live.h"
#include "tools/live/replay/trace_plan.h"
#include "tools/trace/trace_files.h"

namespace clwitness::live {
namespace {

constexpr std::size_t kMaxParts = 8;

// What one process did on one device.
struct Part {
  std::filesystem::path file;
  std::size_t device = 0;
  Device identity;
  bool has_company = false;       // of other devices
  std::vector<Finding> findings;  // against the driver
};

Recurrence& recurrence_of(std::vector<Recurrence>& all, const Finding& finding) {
  const auto known = std::ranges::find_if(
      all, [&](const Recurrence& other) { return is_same_fault(other.finding, finding); });
  return known != all.end() ? *known : all.emplace_back(Recurrence{finding});
}

// Checks the trace. Of many parts it keeps the first to show each fault, and then the earliest.
std::vector<Part> choose_parts(const std::string& trace, Replayed& replayed,
                               std::size_t& all_parts) {
  std::vector<Part> parts;
  std::size_t telling = 0;
  for (const std::filesystem::path& path : find_traces({trace})) {
    const FileVerdict file = JudgedTrace(path).verdict();
    replayed.commands += file.info.commands.enqueued();
    for (std::size_t device = 0; device < file.devices.size(); ++device) {
      if (file.devices[device].commands.enqueued() == 0) continue;
      Part part = {path, device, file.info.devices[device], file.devices.size() > 1};
      const std::size_t known = replayed.findings.size();
      for (const Finding& finding : file.findings) {
        if (finding.device != device || finding.level == Level::kAdvice) continue;
        part.findings.push_back(finding);
        recurrence_of(replayed.findings, finding);
      }
      const bool tells = replayed.findings.size() > known;
      parts.insert(tells ? parts.begin() + std::min(telling++, kMaxParts) : parts.end(),
                   std::move(part));
      parts.resize(std::min(++all_parts, kMaxParts));
    }
  }
  return parts;
}

// A choice that the user made must come down to one kind of device.
const LiveDevice& closest_device(const std::vector<LiveDevice>& devices, const Device& recorded,
                                 const DeviceChoice& choice) {
  const auto likeness = [&](const LiveDevice& device) {
    return std::pair(device.identity.name == recorded.name,
                     device.identity.platform == recorded.platform);
  };
  const LiveDevice& closest = *std::ranges::max_element(devices, {}, likeness);
  const auto is_rival = [&](const LiveDevice& device) {
    return likeness(device) == likeness(closest) && device.identity != closest.identity;
  };
  if (!(choice.device + choice.platform).empty() && std::ranges::any_of(devices, is_rival)) {
    throw InputError(
        fmt::format("several devices match; choose one with --platform and --device: {}",
                    device_list(devices)));
  }
  return closest;
}

Recurrence::Status status_of(const Finding& finding, const Experiment& experiment) {
  const auto is_same = [&](const Finding& other) { return is_same_fault(finding, other); };
  if (std::ranges::any_of(experiment.verdict.findings, is_same)) {
    return Recurrence::Status::kCameBack;
  }
  const bool needs_handshake =
      std::holds_alternative<DurationBelowBound>(finding.witness.contradiction.value());
  const bool had_test = finding.from_calibration
                            ? experiment.kernels_calibrated &&
                                  trial_type(finding.command_types.back()) == kNdRangeKernel
                            : !needs_handshake || experiment.plan.has_handshakes();
  const bool tested =
      experiment.run.finished() && had_test &&
      could_show_fault(experiment.verdict.devices.front(), finding.command_types, finding.counters);
  return tested ? Recurrence::Status::kGone : Recurrence::Status::kNotTested;
}

void compare_findings(const std::vector<Part>& parts, const KnownFaults& known,
                      LiveResult& result) {
  std::vector<Recurrence>& all = result.replayed->findings;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const Finding& finding : parts[i].findings) {
      Recurrence& recurrence = recurrence_of(all, finding);
      recurrence.status = std::max(recurrence.status, status_of(finding, result.experiments[i]));
    }
  }
  const std::size_t place = result.experiments.front().place;
  for (const auto& [finding, status] : all) {
    if (status != Recurrence::Status::kNotTested) continue;
    if (is_known_fault(finding, result.verdict.devices[place], known)) continue;
    withhold_clean(result.verdict, place, "The replay could not test for " + finding.rule + ".");
  }
}

[[noreturn]] void refuse_empty_trace(const std::string& trace) {
  throw InputError(fmt::format("{} holds no command that can be replayed", trace));
}

}  // namespace

LiveResult replay(const std::string& trace, const LiveOptions& options) {
  options.reproducer.validate();
  LiveResult result = {.replayed = Replayed{}};
  std::size_t all_parts = 0;
  const std::vector<Part> parts = choose_parts(trace, *result.replayed, all_parts);
  if (parts.empty()) refuse_empty_trace(trace);

  Runner runner(options.work_directory(), options.timeout);
  const std::vector<LiveDevice> devices = chosen_devices(runner.list_devices(), options.devices);
  for (const Part& part : parts) {
    Deviations deviations;
    const Plan plan = plan_from_trace(part.file, part.device, options.duration, deviations);
    if (parts.size() == 1 && plan.commands().empty()) refuse_empty_trace(trace);
    if (part.has_company)
      deviations.changes.insert("Each device's commands were replayed on their own.");
    const LiveDevice& device = closest_device(devices, part.identity, options.devices);
    const bool calibrate = std::ranges::any_of(part.findings, &Finding::from_calibration);
    result.experiments.push_back(run_experiment(plan, deviations, {}, device,
                                                {options.output, "replay"}, calibrate, runner));
  }
  result.verdict = joint_verdict(result.experiments, options.known);
  if (all_parts > parts.size()) {
    result.verdict.notes.push_back(
        fmt::format("Only {} of {} pairs of a process and a device were replayed.", parts.size(),
                    grouped(all_parts)));
  }
  compare_findings(parts, options.known, result);

  std::vector<Finding> recorded;
  for (const Recurrence& recurrence : result.replayed->findings)
    recorded.push_back(recurrence.finding);
  result.reproducer = make_reproducer(options.reproducer, result.experiments, recorded, runner);
  return result;
}

}  // namespace clwitness::live
