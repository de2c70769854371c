#include "tools/launch/opencl_library.h"

#include <CL/cl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "tools/base/error.h"
#include "tools/launch/installation.h"
#include "tools/launch/layers.h"
#include "tools/launch/worker.h"
#include "tools/os/program.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

// For each line of `names`, a line with the file that the dynamic linker finds, or an empty one.
std::string locate_libraries(const std::string& names) {
  std::istringstream lines(names);
  std::string files;
  for (std::string name; std::getline(lines, name); files += '\n') {
    try {
      const void* function = os::Library(name).symbol("clGetPlatformIDs");
      if (function != nullptr) files += os::library_at(function).string();
    } catch (const os::Error&) {
      continue;
    }
  }
  return files;
}
const Worker kLocate("locate-libraries", locate_libraries);

std::vector<fs::path> files_for(const std::vector<std::string>& names) {
  std::string request;
  for (const std::string& name : names) request += name + '\n';
  std::istringstream lines(kLocate.run(request).output);
  std::vector<fs::path> files;
  for (std::string file; std::getline(lines, file);) files.emplace_back(file);
  files.resize(names.size());
  return files;
}

// A line with the loader's name and one with its version, or nothing.
std::string ask_loader(const std::string& file) {
  const auto lookup = reinterpret_cast<decltype(&clGetExtensionFunctionAddress)>(
      os::Library(file).symbol("clGetExtensionFunctionAddress"));
  using Query = cl_int(CL_API_CALL*)(cl_uint, std::size_t, void*, std::size_t*);
  const auto query =
      reinterpret_cast<Query>(lookup != nullptr ? lookup("clGetICDLoaderInfoOCLICD") : nullptr);
  if (query == nullptr) return {};
  const auto text = [&](cl_uint name) {
    std::array<char, 256> value{};
    query(name, value.size() - 1, value.data(), nullptr);
    return std::string(value.data());
  };
  constexpr cl_uint kLoaderVersion = 2;
  constexpr cl_uint kLoaderName = 3;
  return text(kLoaderName) + '\n' + text(kLoaderVersion);
}
const Worker kAskLoader("ask-loader", ask_loader);

// Apple's framework is in the dynamic linker's cache, and not on the disk.
bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  return !one.empty() && (one == other || fs::equivalent(one, other, ignored));
}

std::optional<OpenclLibrary> chosen_library() {
  const std::string name = os::environment_value(kRealLibraryVariable).value_or("");
  if (name.empty()) return std::nullopt;
  const fs::path file = files_for({name}).front();
  if (file.empty()) {
    throw InputError(fmt::format("{} is '{}', which does not load or has no clGetPlatformIDs",
                                 kRealLibraryVariable, name));
  }
  OpenclLibrary library = OpenclLibrary::read(file);
  library.chosen = true;
  library.names = usual_opencl_names();
  return library;
}

// Windows takes it before any other, whether the program links OpenCL or opens it.
fs::path library_beside(const fs::path& program) {
  const fs::path file = program.parent_path() / "OpenCL.dll";
  std::error_code ignored;
  return os::kSystem == os::System::kWindows && fs::exists(file, ignored) ? file : fs::path();
}

// On a board, libOpenCL.so is often a link to a library of another name, such as libmali.so.
fs::path linked_opencl_file(const std::string& program, const std::vector<fs::path>& known_files) {
  const auto file = program.empty() ? std::nullopt : os::find_program(program);
  if (!file) return {};
  if (fs::path own = library_beside(*file); !own.empty()) return own;
  for (const os::LinkedLibrary& library : os::linked_libraries(*file)) {
    const auto is_it = [&](const fs::path& known) { return is_same_file(known, library.file); };
    if (library.name.starts_with("libOpenCL") || library.name == "OpenCL.dll" ||
        std::ranges::any_of(known_files, is_it)) {
      return library.file;
    }
  }
  return {};
}

// A vendor's library wins over a loader, which can be attached to at the same time.
std::optional<OpenclLibrary> library_to_be_opened(const std::vector<fs::path>& files) {
  std::optional<OpenclLibrary> found;
  for (const fs::path& file : files) {
    if (file.empty()) continue;
    OpenclLibrary library = OpenclLibrary::read(file);
    if (!library.facts.is_loader()) return library;
    if (!found) found = std::move(library);
  }
  return found;
}

os::Library open_opencl_library() {
  if (const std::string name = os::environment_value(kRealLibraryVariable).value_or("");
      !name.empty()) {
    return os::Library(os::kSystem == os::System::kMacos ? name
                                                         : find_replacement_library().string());
  }
  for (const std::string& name : usual_opencl_names()) {
    try {
      return os::Library(name);
    } catch (const os::Error&) {
      continue;
    }
  }
  throw os::Error(fmt::format("no OpenCL loader ({}) is installed", usual_opencl_names().front()));
}

}  // namespace

OpenclLibrary OpenclLibrary::read(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  const std::string image = std::move(bytes).str();
  OpenclLibrary library{.file = fs::absolute(file).lexically_normal(),
                        .is_replacement = image.find(kRealLibraryVariable) != std::string::npos};
  if (!library.is_replacement) library.facts.learn_from(image);
  return library;
}

std::string OpenclLibrary::name() const {
  if (is_replacement) return "clwitness's replacement";
  if (!facts.is_loader()) return "none: " + file.filename().string() + " is called directly";
  const os::EnvironmentChanges nothing_to_load{{"OCL_ICD_VENDORS", "/dev/null/"},
                                               {"OCL_ICD_FILENAMES", std::nullopt},
                                               {"OPENCL_LAYERS", std::nullopt}};
  const os::ChildResult asked = kAskLoader.run(file.string(), nothing_to_load);
  if (const std::size_t end = asked.output.find('\n');
      asked.end.succeeded() && end != std::string::npos) {
    // ocl-icd calls itself "OpenCL ICD Loader", which tells it from no other.
    return (facts.is_ocl_icd ? "ocl-icd" : asked.output.substr(0, end)) + " " +
           asked.output.substr(end + 1);
  }
  if (facts.is_ocl_icd) return "ocl-icd";
  return facts.reads_layers ? "Khronos loader" : "CUDA toolkit loader, or an old Khronos loader";
}

std::vector<std::string> usual_opencl_names(os::System system) {
  if (system == os::System::kWindows) return {"OpenCL.dll"};
  if (system == os::System::kLinux) return {"libOpenCL.so.1", "libOpenCL.so"};
  const std::string framework = "/System/Library/Frameworks/OpenCL.framework/Versions/A/OpenCL";
  // The programs of a conda environment go through its loader, if it has one.
  const std::string conda = os::environment_value("CONDA_PREFIX").value_or("");
  if (conda.empty()) return {framework};
  return {conda + "/lib/libOpenCL.1.dylib", framework};
}

std::string bar_to_replacing(const OpenclLibrary& library, const std::string& program) {
  const bool beside =
      is_same_file(library_beside(os::find_program(program).value_or("")), library.file);
  if (!beside || library.is_replacement || can_attach_as_layer(library.facts)) return "";
  return fmt::format(
      "has an OpenCL.dll beside it, which Windows prefers to clwitness's. Rename that to "
      "real_OpenCL.dll, and copy {} into its place",
      find_replacement_library().string());
}

std::optional<OpenclLibrary> find_opencl_library(const std::string& program) {
  if (auto library = chosen_library()) {
    library->linked = !linked_opencl_file(program, {library->file}).empty();
    return library;
  }
  const std::vector<std::string> names = usual_opencl_names();
  const std::vector<fs::path> files = files_for(names);
  const fs::path linked = linked_opencl_file(program, files);
  auto library = linked.empty() ? library_to_be_opened(files) : OpenclLibrary::read(linked);
  if (!library) return std::nullopt;
  library->linked = !linked.empty();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_same_file(files[i], library->file)) library->names.push_back(names[i]);
  }
  return library;
}

const os::Library& opencl_library() {
  static const os::Library library = open_opencl_library();
  return library;
}

}  // namespace clwitness
