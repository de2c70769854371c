#include "tools/repair/profile.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/error.h"
#include "tools/base/output_file.h"
#include "tools/live/probe/probe_plan.h"

namespace clwitness::repair {
namespace {

namespace fs = std::filesystem;

constexpr live::Nanoseconds kProbeTimeout = 20 * live::kSecond;

void save(const v1::RepairProfile& profile, const fs::path& file) {
  OutputFile output(file);
  output.write(profile.SerializeAsString());
  output.commit();
}

// A program is waiting, so the probe's kernels and pauses are shorter than `probe` makes them.
live::Plan brief_plan() {
  live::Plan plan = live::probe_plan();
  for (live::Action& action : plan.actions) {
    const live::Nanoseconds shorter = action.duration / (action.is_command() ? 4 : 2);
    action.duration = std::max(shorter, std::min(action.duration, 2 * live::kMillisecond));
  }
  return plan;
}

v1::RepairProfile choose_repairs(std::span<const live::Experiment> probes, const Notify& notify) {
  v1::RepairProfile profile;
  profile.set_magic("clwitness repair profile");
  for (const live::Experiment& probe : probes) {
    const v1::DeviceRepair& repair = *profile.add_devices() = choose_repair(probe);
    notify(describe(repair));
    if (repair.refusal().empty() && repair.rules().empty() &&
        !probe.verdict.devices.front().enough_evidence) {
      notify("the probe could not bound its clock, and may have missed a fault.");
    }
  }
  return profile;
}

std::vector<live::Experiment> probe_all_devices() {
  live::Runner runner(fs::temp_directory_path(), kProbeTimeout);
  std::vector<live::Experiment> probes;
  for (const live::LiveDevice& device : runner.list_devices()) {
    probes.push_back(live::run_experiment(brief_plan(), {}, {1, 0}, device, {}, false, runner));
  }
  return probes;
}

}  // namespace

void write_profile(std::span<const live::Experiment> probes, const fs::path& file,
                   const Notify& notify) {
  save(choose_repairs(probes, notify), file);
}

fs::path prepare_profile(const fs::path& directory, const Notify& notify) {
  const v1::RepairProfile profile = choose_repairs(probe_all_devices(), notify);
  if (std::ranges::none_of(profile.devices(), &std::string::empty, &v1::DeviceRepair::refusal)) {
    throw InputError("no device can be repaired, so the program was not run");
  }
  // Named by its contents, since runs on other drivers may share the directory.
  const std::size_t hash = std::hash<std::string>()(profile.SerializeAsString());
  fs::path file = fs::absolute(directory) / fmt::format(".{:016x}.repair", hash);
  std::error_code ignored;
  fs::create_directories(directory, ignored);
  save(profile, file);
  return file;
}

}  // namespace clwitness::repair
