#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace clwitness {

// An ICD loader and what it supports, read from its file without running it.
struct IcdLoader {
  std::filesystem::path file;
  bool is_ocl_icd = false;  // otherwise it descends from the Khronos loader, as CUDA's does
  bool has_layers = false;
  bool reads_filenames = false;  // OCL_ICD_FILENAMES
  std::filesystem::path default_vendors;

  static IcdLoader read(const std::filesystem::path& file);

  // The conda environment that it was installed into.
  std::optional<std::filesystem::path> conda_environment() const;

  // Such as "ocl-icd 2.3.1". Asks the loader, in a child process and with no driver.
  std::string name() const;
};

// The loader that dlopen("libOpenCL.so.1") finds.
std::optional<IcdLoader> default_loader();

// The loader that a program, looked up in PATH, is linked to. Scripts and programs that open a
// loader while they run have none.
std::optional<IcdLoader> linked_loader(const std::string& program);

}  // namespace clwitness
