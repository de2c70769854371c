#include "layer/opencl/repair/profile.h"

#include <algorithm>
#include <cstdio>
#include <protozero/pbf_reader.hpp>

#include "layer/core/log.h"

namespace clwitness::layer::repair {
namespace {

constexpr std::size_t kMaxProfileBytes = 1 << 20;

using Wire = protozero::pbf_wire_type;
using protozero::tag_and_type;

Method read_method(protozero::pbf_reader& message) {
  const std::uint32_t number = message.get_uint32();
  if (number > static_cast<std::uint32_t>(Method::kHost)) throw protozero::exception();
  return static_cast<Method>(number);
}

std::pair<cl_command_type, Method> read_type_method(protozero::pbf_reader message) {
  std::pair<cl_command_type, Method> entry{};
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(1, Wire::varint):
        entry.first = message.get_uint32();
        break;
      case tag_and_type(2, Wire::varint):
        entry.second = read_method(message);
        break;
      default:
        message.skip();
    }
  }
  return entry;
}

DeviceRepair read_device(protozero::pbf_reader message) {
  DeviceRepair device;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(1, Wire::length_delimited):
        device.name = message.get_bytes();
        break;
      case tag_and_type(2, Wire::length_delimited):
        device.driver_version = message.get_bytes();
        break;
      case tag_and_type(3, Wire::length_delimited):
        device.platform_name = message.get_bytes();
        break;
      case tag_and_type(4, Wire::varint):
        device.method = read_method(message);
        break;
      case tag_and_type(5, Wire::length_delimited):
        device.types.insert(read_type_method(message.get_message()));
        break;
      case tag_and_type(6, Wire::fixed64):
        device.factor = message.get_double();
        break;
      case tag_and_type(7, Wire::length_delimited):
        device.refusal = message.get_bytes();
        break;
      case tag_and_type(9, Wire::varint):
        device.index = message.get_uint32();
        break;
      default:
        message.skip();
    }
  }
  if (!(device.factor > 1e-12 && device.factor < 1e12)) throw protozero::exception();
  return device;
}

std::vector<DeviceRepair> read_devices(const std::string& bytes) {
  protozero::pbf_reader profile(bytes);
  if (!profile.next() || profile.tag_and_type() != tag_and_type(1, Wire::length_delimited) ||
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
  std::string bytes(kMaxProfileBytes, '\0');
  const char* trouble = "cannot be opened";
  if (std::FILE* file = std::fopen(path.c_str(), "rb")) {
    bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file));
    std::fclose(file);
    try {
      return read_devices(bytes);
    } catch (const protozero::exception&) {
      trouble = "is not a repair profile";
    }
  }
  log_warning(
      "nothing is repaired: the file '{}' in CLWITNESS_REPAIR {}. Write one with "
      "`clwitness probe --repair-profile FILE`",
      path, trouble);
  return std::nullopt;
}

}  // namespace clwitness::layer::repair
