#include "tools/calibration/trials.h"

#include <fstream>

#include "tools/base/output_file.h"

namespace clwitness {

std::filesystem::path calibration_file(std::filesystem::path trace) {
  return trace.replace_extension(".calibration");
}

std::optional<v1::Trials> read_trials(const std::filesystem::path& file) {
  constexpr std::uintmax_t kLargest = 4 << 20;
  v1::Trials trials;
  std::error_code missing;
  const std::uintmax_t size = std::filesystem::file_size(file, missing);
  if (missing) return trials;
  std::ifstream stream(file, std::ios::binary);
  if (size > kLargest || !trials.ParseFromIstream(&stream)) return std::nullopt;
  return trials;
}

void write_trials(const std::filesystem::path& file, const v1::Trials& trials) {
  OutputFile output(file);
  output.write(trials.SerializeAsString());
  output.commit();
}

bool is_same_driver(const v1::DeviceTrials& trials, const Device& device) {
  return trials.name() == device.name && trials.driver_version() == device.driver &&
         trials.platform_name() == device.platform;
}

}  // namespace clwitness
