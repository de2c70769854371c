#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// A repair profile, as proto/clwitness/v1/repair.proto describes it.
namespace clwitness::layer::repair {

enum class Method : std::uint8_t { kNone, kCounters, kDuration, kNeighbours, kHost };

struct DeviceRepair {
  std::string name;
  std::string driver_version;
  std::string platform_name;
  Method method = Method::kNone;
  std::map<cl_command_type, Method> types;
  double factor = 1;
  std::string refusal;
  std::uint32_t index = 0;

  Method method_for(cl_command_type type) const;
  bool uses(Method wanted) const;
};

// Warns of a file that is no profile.
std::optional<std::vector<DeviceRepair>> read_profile(const std::string& path);

}  // namespace clwitness::layer::repair
