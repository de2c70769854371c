#include "layer/opencl/repair/profile.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "layer/core/log.h"
#include "layer/opencl/stage/files.h"

namespace clwitness::layer::repair {
namespace {

constexpr std::size_t kMaxProfileBytes = 1 << 20;

using Wire = protozero::pbf_wire_type;

Method read_method(protozero::pbf_reader& message) {
  const std::uint32_t number = message.get_uint32();
  if (number > static_cast<std::uint32_t>(Method::kHost)) throw protozero::exception();
  return static_cast<Method>(number);
}

// Calls `read(the message, placed at the value)` for each field of that number and type.
template <typename Read>
void each_field(protozero::pbf_reader message, int number, Wire type, Read read) {
  while (message.next(number, type)) read(message);
}

DeviceRepair read_device(const protozero::pbf_reader& message) {
  DeviceRepair device;
  const auto text = [&](int number, std::string& value) {
    each_field(message, number, Wire::length_delimited, [&](auto& at) { value = at.get_bytes(); });
  };
  text(1, device.name);
  text(2, device.driver_version);
  text(3, device.platform_name);
  each_field(message, 4, Wire::varint, [&](auto& at) { device.method = read_method(at); });
  each_field(message, 5, Wire::length_delimited, [&](auto& listed) {
    const protozero::pbf_reader entry = listed.get_message();
    std::pair<cl_command_type, Method> type{};
    each_field(entry, 1, Wire::varint, [&](auto& at) { type.first = at.get_uint32(); });
    each_field(entry, 2, Wire::varint, [&](auto& at) { type.second = read_method(at); });
    device.types.insert(type);
  });
  each_field(message, 6, Wire::fixed64, [&](auto& at) { device.factor = at.get_double(); });
  text(7, device.refusal);
  each_field(message, 9, Wire::varint, [&](auto& at) { device.index = at.get_uint32(); });
  if (!(device.factor > 1e-12 && device.factor < 1e12)) throw protozero::exception();
  return device;
}

std::vector<DeviceRepair> read_devices(const std::string& bytes) {
  protozero::pbf_reader profile(bytes);
  if (!profile.next() || profile.tag() != 1 || !profile.has_wire_type(Wire::length_delimited) ||
      profile.get_string() != "clwitness repair profile") {
    throw protozero::exception();
  }
  std::vector<DeviceRepair> devices;
  while (profile.next(2, Wire::length_delimited)) {
    devices.push_back(read_device(profile.get_message()));
  }
  return devices;
}

}  // namespace

Method DeviceRepair::method_for(cl_command_type type) const {
  const auto listed = types.find(type);
  return listed != types.end() ? listed->second : method;
}

bool DeviceRepair::uses(Method wanted) const {
  return method == wanted ||
         std::ranges::any_of(types, [&](const auto& type) { return type.second == wanted; });
}

std::optional<std::vector<DeviceRepair>> read_profile(const std::string& path) {
  const std::optional<std::string> bytes = read_file(path, kMaxProfileBytes);
  const char* trouble = "cannot be opened, or is too long for a repair profile";
  try {
    if (bytes) return read_devices(*bytes);
  } catch (const protozero::exception&) {
    trouble = "is not a repair profile";
  }
  log_warning(
      "nothing is repaired: the file '{}' in CLWITNESS_REPAIR {}. Write one with "
      "`clwitness probe --repair-profile FILE`",
      path, trouble);
  return std::nullopt;
}

}  // namespace clwitness::layer::repair
