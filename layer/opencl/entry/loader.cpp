#include "layer/opencl/entry/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace clwitness::layer {
namespace {

struct ImageSearch {
  std::uintptr_t address = 0;
  const void* image = nullptr;
  std::string_view path;
  std::vector<std::string_view> constants;  // the read-only segments
};

int collect_image_constants(dl_phdr_info* object, std::size_t /*size*/, void* data) {
  auto& search = *static_cast<ImageSearch*>(data);
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const bool holds_address = std::ranges::any_of(segments, [&](const auto& segment) {
    return segment.p_type == PT_LOAD &&
           search.address - (object->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
  });
  if (!holds_address) return 0;
  search.image = object->dlpi_phdr;
  search.path = object->dlpi_name;
  for (const auto& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R) continue;
    search.constants.emplace_back(
        reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr), segment.p_filesz);
  }
  return 1;
}

// The absolute path of a vendor directory among `constants`, or nothing.
std::string_view built_in_vendors(std::string_view constants) {
  constexpr std::string_view kEnding = "/OpenCL/vendors";
  const std::size_t ending = constants.find(kEnding);
  if (ending == std::string_view::npos) return {};
  const std::size_t start = constants.find('/', constants.rfind('\0', ending) + 1);
  return constants.substr(start, ending + kEnding.size() - start);
}

// conda-forge patches its loader to descend into directories.
bool lies_in_conda_environment(const std::string& vendors) {
  return access((vendors + "/../../../conda-meta").c_str(), F_OK) == 0;
}

}  // namespace

Loader loader_at(const void* address) {
  ImageSearch search{.address = reinterpret_cast<std::uintptr_t>(address)};
  dl_iterate_phdr(collect_image_constants, &search);
  const auto mentions = [&](std::string_view text) {
    return std::ranges::any_of(search.constants, [&](std::string_view constants) {
      return constants.find(text) != std::string_view::npos;
    });
  };

  Loader loader{.image = search.image,
                .is_ocl_icd = mentions("OCL_ICD_PLATFORM_SORT"),
                .reads_layers = mentions("OPENCL_LAYERS"),
                .reads_filenames = mentions("OCL_ICD_FILENAMES"),
                .reads_pyopencl_home = mentions("PYOPENCL_HOME")};
  for (const std::string_view constants : search.constants) {
    if (const auto path = built_in_vendors(constants); !path.empty()) loader.default_vendors = path;
  }
  loader.reads_subdirectories =
      loader.is_ocl_icd && lies_in_conda_environment(loader.default_vendors);
  if (mentions("$ORIGIN")) loader.origin = search.path.substr(0, search.path.rfind('/') + 1);
  return loader;
}

std::string own_path() {
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(&own_path), &self);
  return self.dli_fname;
}

bool names_this_library(const std::string& name) {
  const auto loaded_handle = [](const std::string& library) {
    void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle != nullptr) dlclose(handle);
    return handle;
  };
  const void* handle = loaded_handle(name);
  return handle != nullptr && handle == loaded_handle(own_path());
}

}  // namespace clwitness::layer
