#include "tools/launch/survey.h"

#include <CL/cl.h>
#include <fmt/format.h>

#include <sstream>

#include "tools/base/text.h"
#include "tools/launch/worker.h"

namespace clwitness {
namespace {

#define CLWITNESS_FROM(library, name) reinterpret_cast<decltype(&(name))>((library).symbol(#name))

std::vector<std::string> split_lines(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<std::string> answer_lines(const os::ChildResult& result) {
  return split_lines(result.end.succeeded() ? result.output : "");
}

std::string info_line(auto query, auto... arguments) {
  std::array<char, 1024> text{};
  query(arguments..., text.size() - 1, text.data(), nullptr);
  return printable(text.data());
}

template <typename Item>
std::vector<Item> listed_by(auto list, auto... arguments) {
  cl_uint count = 0;
  if (list(arguments..., 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Item> items(count);
  list(arguments..., count, items.data(), nullptr);
  return items;
}

const Worker kLoad("load-library", [](const std::string& name) {
  const os::Library library(name);
  return std::string();
});

const Worker kLocate("locate-libraries", [](const std::string& names) {
  std::string files;
  for (const std::string& name : split_lines(names)) {
    try {
      const void* function = os::Library(name).symbol("clGetPlatformIDs");
      files += (function != nullptr ? os::library_at(function).string() : "") + '\n';
    } catch (const os::Error&) {
      files += '\n';
    }
  }
  return files;
});

const Worker kAskLoader("ask-loader", [](const std::string& file) {
  const auto lookup = CLWITNESS_FROM(os::Library(file), clGetExtensionFunctionAddress);
  using Query = cl_int(CL_API_CALL*)(cl_uint, std::size_t, void*, std::size_t*);
  const auto query =
      reinterpret_cast<Query>(lookup != nullptr ? lookup("clGetICDLoaderInfoOCLICD") : nullptr);
  constexpr cl_uint kVersion = 2;
  constexpr cl_uint kName = 3;
  return query != nullptr ? info_line(query, kName) + '\n' + info_line(query, kVersion) + '\n' : "";
});

const Worker kListDevices("list-platforms", [](const std::string& file) {
  const os::Library cl(file);
  const auto device_info = CLWITNESS_FROM(cl, clGetDeviceInfo);
  std::string listing;
  for (cl_platform_id platform : listed_by<cl_platform_id>(CLWITNESS_FROM(cl, clGetPlatformIDs))) {
    const auto devices =
        listed_by<cl_device_id>(CLWITNESS_FROM(cl, clGetDeviceIDs), platform, CL_DEVICE_TYPE_ALL);
    listing += info_line(CLWITNESS_FROM(cl, clGetPlatformInfo), platform, CL_PLATFORM_NAME) + ", " +
               counted(devices.size(), "device") + "\n";
    for (cl_device_id device : devices) {
      listing += "\t" + info_line(device_info, device, CL_DEVICE_NAME) + ", driver " +
                 info_line(device_info, device, CL_DRIVER_VERSION) + "\n";
    }
  }
  return listing;
});

#undef CLWITNESS_FROM

}  // namespace

std::string load_error(const std::string& library) {
  const os::ChildResult loaded = kLoad.run(library);
  const bool answered = loaded.end.succeeded() || !loaded.output.empty();
  return answered ? loaded.output : "loading it " + loaded.end.description();
}

std::vector<std::filesystem::path> locate_libraries(const std::vector<std::string>& names) {
  // The answer holds even if a library then fails as it is unloaded.
  auto files = split_lines(kLocate.run(fmt::format("{}", fmt::join(names, "\n"))).output);
  files.resize(names.size());
  return {files.begin(), files.end()};
}

std::vector<std::string> loader_identity(const OpenclLibrary& loader) {
  const os::EnvironmentChanges nothing_to_load{{"OCL_ICD_VENDORS", "/dev/null/"},
                                               {"OCL_ICD_FILENAMES", std::nullopt},
                                               {"OPENCL_LAYERS", std::nullopt}};
  return answer_lines(kAskLoader.run(loader.file.string(), nothing_to_load));
}

Survey survey_devices(const OpenclLibrary& library, const std::string& driver) {
  os::EnvironmentChanges changes{{"OPENCL_LAYERS", std::nullopt}};
  if (!driver.empty()) {
    const bool is_ocl_icd = library.facts.is_ocl_icd;
    changes["OCL_ICD_VENDORS"] = is_ocl_icd ? driver : "/dev/null/";
    changes["OCL_ICD_FILENAMES"] = is_ocl_icd ? std::nullopt : std::optional(driver);
  }
  const os::ChildResult listed = kListDevices.run(library.file.string(), changes);
  return {listed.end, answer_lines(listed)};
}

}  // namespace clwitness
