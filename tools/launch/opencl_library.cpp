#include "tools/launch/opencl_library.h"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "tools/base/error.h"
#include "tools/launch/installation.h"
#include "tools/launch/loader_lists.h"
#include "tools/launch/survey.h"
#include "tools/os/program.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

// Apple's framework is in the dynamic linker's cache, and not on the disk.
bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  return !one.empty() && (one == other || fs::equivalent(one, other, ignored));
}

std::optional<OpenclLibrary> chosen_library() {
  const std::string name = os::environment_value(kRealLibraryVariable).value_or("");
  if (name.empty()) return std::nullopt;
  const fs::path file = locate_libraries({name}).front();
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
  const auto file = os::find_program(program);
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
  if (const std::vector<std::string> said = loader_identity(*this); said.size() == 2) {
    // ocl-icd calls itself "OpenCL ICD Loader", which tells it from no other.
    return (facts.is_ocl_icd ? "ocl-icd" : said[0]) + " " + said[1];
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

std::string bar_to_recording(const std::optional<OpenclLibrary>& library,
                             const std::string& program) {
  const fs::path file = os::find_program(program).value_or("");
  if (const std::string bar = os::bar_to_attaching(file); !bar.empty()) return program + " " + bar;
  if (!library || !is_same_file(library_beside(file), library->file) || library->is_replacement ||
      can_attach_as_layer(library->facts))
    return "";
  return fmt::format(
      "{} has an OpenCL.dll beside it, which Windows prefers to clwitness's. Rename that to "
      "real_OpenCL.dll, and copy {} into its place",
      program, find_replacement_library().string());
}

std::optional<OpenclLibrary> find_opencl_library(const std::string& program) {
  if (auto library = chosen_library()) {
    library->linked = !linked_opencl_file(program, {library->file}).empty();
    return library;
  }
  const std::vector<std::string> names = usual_opencl_names();
  const std::vector<fs::path> files = locate_libraries(names);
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
