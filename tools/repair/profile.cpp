#include "tools/repair/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <optional>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "tools/base/error.h"
#include "tools/base/output_file.h"
#include "tools/live/probe/probe_plan.h"
#include "tools/os/files.h"
#include "tools/os/system.h"
#include "tools/repair/choice.h"

namespace clwitness::repair {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMagic = "clwitness repair profile";
constexpr live::Nanoseconds kProbeTimeout = 20 * live::kSecond;

void save(std::span<const v1::DeviceRepair> repairs, const fs::path& file) {
  v1::RepairProfile profile;
  profile.set_magic(kMagic);
  profile.mutable_devices()->Add(repairs.begin(), repairs.end());
  OutputFile output(file);
  output.write(profile.SerializeAsString());
  output.commit();
}

std::string hashed_name(std::string_view key) {
  return fmt::format("{:016x}.repair", XXH3_64bits(key.data(), key.size()));
}

// Another release may choose better, and another layer can change what the driver seems to do.
fs::path cache_file(const Device& device) {
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", CLWITNESS_VERSION, device.platform,
                                      device.name, device.version, device.driver,
                                      os::environment_value("OPENCL_LAYERS").value_or(""));
  return os::cache_directory() / hashed_name(key);
}

std::optional<v1::DeviceRepair> cached_repair(const Device& device) {
  std::ifstream stream(cache_file(device), std::ios::binary);
  v1::RepairProfile profile;
  const bool usable = stream && profile.ParseFromIstream(&stream) && profile.magic() == kMagic &&
                      profile.devices_size() == 1;
  return usable ? std::optional(profile.devices(0)) : std::nullopt;
}

// A probe that hung or saw too little may fare better next time, so its result is not kept.
v1::DeviceRepair choose_and_cache(const live::Experiment& probe, const Notify& notify) {
  v1::DeviceRepair repair = choose_repair(probe);
  if (!repair.refusal().empty()) return repair;
  if (repair.rules().empty() && !probe.verdict.devices.front().enough_evidence) {
    notify(fmt::format("the probe could not bound the clock of {}, and may have missed a fault.",
                       repair.name()));
    return repair;
  }
  try {
    const fs::path file = cache_file(probe.device.identity);
    fs::create_directories(file.parent_path());
    save({&repair, 1}, file);
  } catch (const std::exception& error) {
    notify(fmt::format("cannot keep the probe's result for the next run: {}", error.what()));
  }
  return repair;
}

std::vector<v1::DeviceRepair> repairs_of_all_devices(bool reprobe, const Notify& notify) {
  live::Runner runner(fs::temp_directory_path(), kProbeTimeout);
  std::vector<v1::DeviceRepair> repairs;
  for (const live::LiveDevice& device : runner.list_devices()) {
    std::optional<v1::DeviceRepair> repair =
        reprobe ? std::nullopt : cached_repair(device.identity);
    if (!repair) {
      notify(fmt::format("probing {}, once for this driver version.", device.identity.name));
      repair = choose_and_cache(
          live::run_experiment(live::probe_plan(), {}, {1, 0}, device, {}, runner), notify);
    }
    repairs.push_back(*repair);
  }
  return repairs;
}

}  // namespace

void write_profile(std::span<const live::Experiment> probes, const fs::path& file,
                   const Notify& notify) {
  std::vector<v1::DeviceRepair> repairs;
  for (const live::Experiment& probe : probes) {
    notify(describe(repairs.emplace_back(choose_repair(probe))));
  }
  save(repairs, file);
}

fs::path prepare_profile(const fs::path& directory, bool reprobe, const Notify& notify) {
  const std::vector<v1::DeviceRepair> repairs = repairs_of_all_devices(reprobe, notify);
  for (const v1::DeviceRepair& repair : repairs) notify(describe(repair));
  if (std::ranges::none_of(repairs, &std::string::empty, &v1::DeviceRepair::refusal)) {
    throw InputError("no device can be repaired, so the program was not run");
  }
  // Named by its contents, since runs on other drivers may share the directory.
  std::string contents;
  for (const v1::DeviceRepair& repair : repairs) contents += repair.SerializeAsString();
  fs::path file = fs::absolute(directory) / ("." + hashed_name(contents));
  std::error_code ignored;
  fs::create_directories(directory, ignored);
  save(repairs, file);
  return file;
}

}  // namespace clwitness::repair
