#include "tools/launch/icd_loader.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <array>
#include <fstream>
#include <sstream>

#include "tools/launch/child.h"
#include "tools/launch/search_path.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

std::string loader_self_description(const IcdLoader& loader) {
  void* library = dlopen(loader.file.c_str(), RTLD_LAZY);
  void* lookup = library != nullptr ? dlsym(library, "clGetExtensionFunctionAddress") : nullptr;
  if (lookup == nullptr) return {};
  const auto query = reinterpret_cast<cl_int (*)(cl_uint, std::size_t, void*, std::size_t*)>(
      reinterpret_cast<void* (*)(const char*)>(lookup)("clGetICDLoaderInfoOCLICD"));
  if (query == nullptr) return {};
  const auto text = [&](cl_uint name) {
    std::array<char, 256> value{};
    query(name, value.size() - 1, value.data(), nullptr);
    return std::string(value.data());
  };
  constexpr cl_uint kLoaderVersion = 2;
  constexpr cl_uint kLoaderName = 3;
  // ocl-icd calls itself "OpenCL ICD Loader", which tells it from no other.
  return (loader.is_ocl_icd ? "ocl-icd" : text(kLoaderName)) + " " + text(kLoaderVersion);
}

// What ldd prints. The dynamic linker lists the libraries without running the program.
std::string linked_libraries(const fs::path& program) {
  Dl_info linker{};
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &linker) == 0) return {};
  return output_of(shell_word(linker.dli_fname) + " --list " + shell_word(program));
}

}  // namespace

IcdLoader IcdLoader::read(const fs::path& file) {
  IcdLoader loader{.file = file.lexically_normal(), .default_vendors = "/etc/OpenCL/vendors"};
  std::ifstream bytes(file, std::ios::binary);
  for (std::string text; std::getline(bytes, text, '\0');) {
    loader.is_ocl_icd |= text.ends_with("OCL_ICD_PLATFORM_SORT");
    loader.has_layers |= text.ends_with("OPENCL_LAYERS");
    loader.reads_filenames |= text.ends_with("OCL_ICD_FILENAMES");
    if (text.ends_with('/')) text.pop_back();
    if (text.ends_with("/OpenCL/vendors")) loader.default_vendors = text.substr(text.find('/'));
  }
  return loader;
}

std::optional<fs::path> IcdLoader::conda_environment() const {
  const fs::path prefix = default_vendors.parent_path().parent_path().parent_path();
  std::error_code ignored;
  return fs::is_directory(prefix / "conda-meta", ignored) ? std::optional(prefix) : std::nullopt;
}

std::string IcdLoader::name() const {
  const EnvironmentChanges nothing_to_load{{"OCL_ICD_VENDORS", "/dev/null/"},
                                           {"OCL_ICD_FILENAMES", std::nullopt},
                                           {"OPENCL_LAYERS", std::nullopt}};
  const ChildResult asked = run_in_child([&] { return loader_self_description(*this); },
                                         nothing_to_load, kQueryTimeLimit);
  if (!asked.answer.empty()) return asked.answer;
  if (is_ocl_icd) return "ocl-icd";
  return has_layers ? "Khronos loader" : "CUDA toolkit loader, or an old Khronos loader";
}

std::optional<IcdLoader> default_loader() {
  const auto locate = []() -> std::string {
    void* library = dlopen("libOpenCL.so.1", RTLD_LAZY);
    const link_map* map = nullptr;
    return library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
  };
  const std::string file = run_in_child(locate, {}, kQueryTimeLimit).answer;
  return file.empty() ? std::nullopt : std::optional(IcdLoader::read(file));
}

std::optional<IcdLoader> linked_loader(const std::string& program) {
  const auto file = find_program(program);
  std::istringstream lines(file ? linked_libraries(*file) : "");
  // "\tlibOpenCL.so.1 => /usr/lib/libOpenCL.so.1 (0x00007f...)"
  for (std::string line; std::getline(lines, line);) {
    const std::size_t arrow = line.find(" => ");
    const std::size_t address = line.rfind(" (0x");
    if (line.starts_with("\tlibOpenCL") && arrow < address && address != std::string::npos) {
      return IcdLoader::read(line.substr(arrow + 4, address - arrow - 4));
    }
  }
  return std::nullopt;
}

}  // namespace clwitness
