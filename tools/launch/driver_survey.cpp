#include "tools/launch/driver_survey.h"

#include <CL/cl.h>

#include <array>
#include <sstream>

#include "tools/base/text.h"
#include "tools/launch/worker.h"

namespace clwitness {
namespace {

template <typename Query, typename Object>
std::string info_line(Query query, Object object, cl_uint name) {
  std::array<char, 1024> text{};
  query(object, name, text.size() - 1, text.data(), nullptr);
  return printable(text.data());
}

// A line for each platform, followed by a line led by a tab for each of its devices.
std::string platform_listing(const std::string& file) {
  const os::Library library(file);
#define CLWITNESS_FROM_LOADER(name) reinterpret_cast<decltype(&(name))>(library.symbol(#name))
  const auto list_platforms = CLWITNESS_FROM_LOADER(clGetPlatformIDs);
  const auto list_devices = CLWITNESS_FROM_LOADER(clGetDeviceIDs);
  const auto platform_info = CLWITNESS_FROM_LOADER(clGetPlatformInfo);
  const auto device_info = CLWITNESS_FROM_LOADER(clGetDeviceInfo);
#undef CLWITNESS_FROM_LOADER

  cl_uint count = 0;
  if (list_platforms(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> platforms(count);
  list_platforms(count, platforms.data(), nullptr);
  std::string listing;
  for (cl_platform_id platform : platforms) {
    listing += info_line(platform_info, platform, CL_PLATFORM_NAME) + "\n";
    if (list_devices(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> devices(count);
    list_devices(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    for (cl_device_id device : devices) {
      listing += "\t" + info_line(device_info, device, CL_DEVICE_NAME) + ", driver " +
                 info_line(device_info, device, CL_DRIVER_VERSION) + "\n";
    }
  }
  return listing;
}
const Worker kListPlatforms("list-platforms", platform_listing);

const Worker kLoad("load-library", [](const std::string& name) {
  const os::Library library(name);
  return std::string();
});

DriverSurvey survey_with(const OpenclLibrary& library, const os::EnvironmentChanges& changes) {
  const os::ChildResult listed = kListPlatforms.run(library.file.string(), changes);
  DriverSurvey survey{.end = listed.end};
  if (!listed.end.succeeded()) return survey;
  std::istringstream lines(listed.output);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('\t') && !survey.platforms.empty()) {
      survey.platforms.back().devices.push_back(line.substr(1));
    } else {
      survey.platforms.push_back({.name = line});
    }
  }
  return survey;
}

}  // namespace

std::string load_error(const std::string& library) {
  const os::ChildResult loaded = kLoad.run(library);
  const bool answered = loaded.end.succeeded() || !loaded.output.empty();
  return answered ? loaded.output : "loading it " + loaded.end.description();
}

DriverSurvey survey_library(const OpenclLibrary& library) {
  return survey_with(library, {{"OPENCL_LAYERS", std::nullopt}});
}

DriverSurvey survey_driver(const OpenclLibrary& loader, const std::string& library) {
  const bool is_ocl_icd = loader.facts.is_ocl_icd;
  return survey_with(loader,
                     {{"OCL_ICD_VENDORS", is_ocl_icd ? library : "/dev/null/"},
                      {"OCL_ICD_FILENAMES", is_ocl_icd ? std::nullopt : std::optional(library)},
                      {"OPENCL_LAYERS", std::nullopt}});
}

}  // namespace clwitness
