#include <sstream>

#include "tools/bench/loaded_launch.h"

namespace clwitness::bench {
namespace {

cl_program create_unit(const Capture::Unit& unit, cl_context context, cl_device_id device) {
  const char* code = unit.code().data();
  const auto* bytes = reinterpret_cast<const unsigned char*>(code);
  const std::size_t size = unit.code().size();
  const auto load = [&](auto create, auto... arguments) {
    return live::created("load its program", create, context, arguments...);
  };
  if (unit.form() == Capture::Unit::SOURCE)
    return load(CLWITNESS_CL(clCreateProgramWithSource), 1, &code, &size);
  if (unit.form() != Capture::Unit::IL)
    return load(CLWITNESS_CL(clCreateProgramWithBinary), 1, &device, &size, &bytes, nullptr);
  std::size_t versions = 0;
  CLWITNESS_CL(clGetDeviceInfo)(device, CL_DEVICE_IL_VERSION, 0, nullptr, &versions);
  if (versions <= 1) throw std::runtime_error("its program is IL, which the driver does not take");
  return load(CLWITNESS_CL(clCreateProgramWithIL), code, size);
}

void require_built(cl_int result, cl_program program, cl_device_id device) {
  if (result == CL_SUCCESS) return;
  const auto query = CLWITNESS_CL(clGetProgramBuildInfo);
  std::size_t size = 0;
  if (program != nullptr) query(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  if (size != 0) query(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  std::istringstream lines(log.substr(0, log.find('\0')));
  for (std::string line; std::getline(lines, line);) {
    if (line.find("rror") != line.npos) throw std::runtime_error("it does not build: " + line);
  }
  live::require(result, "build its program");
}

}  // namespace

std::string without_vendor_options(std::string options) {
  for (const char* prefix : {"-cl-nv-", "-cl-intel-", "-cl-arm-", "-qcom-"}) {
    for (std::size_t at = 0; (at = options.find(prefix)) != options.npos;) {
      options.erase(at, options.find(' ', at) - at);
    }
  }
  return options;
}

cl_program build_captured(const Capture& capture, live::Session& session) {
  const live::LiveDevice& device = session.device();
  cl_context context = session.context();
  cl_device_id handle = session.handle();
  const bool at_home = device.identity.platform == capture.platform();
  std::vector<cl_program> parts;
  for (const Capture::Unit& unit : capture.units()) {
    if (unit.form() == Capture::Unit::BINARY && !at_home) {
      throw std::runtime_error("the program gave no source, only a binary for another driver");
    }
    std::string options = at_home ? unit.options() : without_vendor_options(unit.options());
    if (unit.form() == Capture::Unit::SOURCE && device.has(live::Feature::kOpenCl12)) {
      options += " -cl-kernel-arg-info";
    }
    cl_program part = parts.emplace_back(create_unit(unit, context, handle));
    require_built(
        capture.has_link_options()
            ? CLWITNESS_CL(clCompileProgram)(part, 1, &handle, options.c_str(), 0, {}, {}, {}, {})
            : CLWITNESS_CL(clBuildProgram)(part, 1, &handle, options.c_str(), {}, {}),
        part, handle);
  }
  if (!capture.has_link_options()) return parts.front();
  cl_int error = CL_SUCCESS;
  cl_program linked =
      CLWITNESS_CL(clLinkProgram)(context, 1, &handle, capture.link_options().c_str(), parts.size(),
                                  parts.data(), {}, {}, &error);
  require_built(error, linked, handle);
  return linked;
}

}  // namespace clwitness::bench
