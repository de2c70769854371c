#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// How ICD loaders find their drivers. The library and the program both need to know.
namespace clwitness {

// A loader cannot be asked while it starts, so its habits are read from the strings in its image.
struct LoaderFacts {
  bool is_ocl_icd = false;         // otherwise it descends from the Khronos loader, as CUDA's does
  bool reads_layers = false;       // OPENCL_LAYERS
  bool reads_layer_files = false;  // *.lay, in OPENCL_LAYER_PATH or beside the vendor directory
  bool reads_vendors = false;      // OCL_ICD_VENDORS
  bool reads_filenames = false;    // OCL_ICD_FILENAMES
  bool reads_pyopencl_home = false;
  std::filesystem::path default_vendors = "/etc/OpenCL/vendors";

  // Takes the image in any number of parts.
  void learn_from(std::string_view part) {
    const auto mentions = [&](std::string_view text) { return part.find(text) != part.npos; };
    is_ocl_icd |= mentions("OCL_ICD_PLATFORM_SORT");
    reads_layers |= mentions("OPENCL_LAYERS");
    reads_layer_files |= mentions("OPENCL_LAYER_PATH");
    reads_vendors |= mentions("OCL_ICD_VENDORS");
    reads_filenames |= mentions("OCL_ICD_FILENAMES");
    reads_pyopencl_home |= mentions("PYOPENCL_HOME");
    constexpr std::string_view kEnding = "/OpenCL/vendors";
    if (const std::size_t ending = part.find(kEnding); ending != part.npos) {
      const std::size_t start = part.find('/', part.rfind('\0', ending) + 1);
      default_vendors = part.substr(start, ending + kEnding.size() - start);
    }
  }

  // False for a vendor's own library, and for a loader too old to be told what to load.
  bool is_loader() const { return reads_layers || reads_vendors; }

  // The conda environment that it was installed into.
  std::optional<std::filesystem::path> conda_environment() const {
    const auto prefix = default_vendors.parent_path().parent_path().parent_path();
    std::error_code ignored;
    return is_directory(prefix / "conda-meta", ignored) ? std::optional(prefix) : std::nullopt;
  }
};

// A driver's library as it is named to a loader.
struct DriverEntry {
  std::string source;   // an .icd file or a variable
  std::string library;  // empty when the file is, or cannot be read
};

inline DriverEntry read_icd_file(const std::filesystem::path& file) {
  DriverEntry entry{.source = file.lexically_normal().string()};
  std::error_code ignored;
  std::FILE* stream =
      is_regular_file(file, ignored) ? std::fopen(file.string().c_str(), "rb") : nullptr;
  if (stream == nullptr) return entry;
  std::array<char, 4096> bytes{};
  const std::string_view text(bytes.data(), std::fread(bytes.data(), 1, bytes.size(), stream));
  std::fclose(stream);
  entry.library = text.substr(0, text.find('\n'));
  return entry;
}

// The .icd files of a directory, in the order in which loaders read them.
inline std::vector<DriverEntry> drivers_in_directory(const std::filesystem::path& directory,
                                                     bool descend = false) {
  std::vector<DriverEntry> entries;
  std::error_code ignored;
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator(directory, ignored)) {
    if (file.extension() == ".icd") {
      entries.push_back(read_icd_file(file));
    } else if (descend) {
      std::ranges::move(drivers_in_directory(file, descend), std::back_inserter(entries));
    }
  }
  return entries;
}

// The values of the variables that choose a loader's drivers.
struct VendorSettings {
  std::optional<std::string> vendors;      // OCL_ICD_VENDORS
  std::optional<std::string> vendor_path;  // OPENCL_VENDOR_PATH
};

// Where the loader looks: a directory, or for ocl-icd also an .icd file or a library.
inline std::string vendor_place(const LoaderFacts& loader, const VendorSettings& settings) {
  if (!loader.is_ocl_icd) return settings.vendors.value_or(loader.default_vendors.string());

  const std::string moved = settings.vendor_path.value_or("");
  const auto directory = moved.empty() ? loader.default_vendors : std::filesystem::path(moved);
  const std::string chosen = settings.vendors.value_or("");
  if (chosen.empty()) return directory.string();
  std::error_code ignored;
  const bool names_file_there = chosen.ends_with(".icd") && chosen.find('/') == chosen.npos &&
                                exists(directory / chosen, ignored);
  return names_file_there ? (directory / chosen).string() : chosen;
}

// What the loader finds there.
inline std::vector<DriverEntry> vendor_drivers(const LoaderFacts& loader,
                                               const VendorSettings& settings) {
  const std::string place = vendor_place(loader, settings);
  std::error_code ignored;
  if (!loader.is_ocl_icd || place.ends_with('/') || std::filesystem::is_directory(place, ignored)) {
    // conda-forge patches its loader to descend into directories.
    return drivers_in_directory(place, loader.is_ocl_icd && loader.conda_environment());
  }
  if (!place.ends_with(".icd")) return {{"OCL_ICD_VENDORS", place}};
  if (std::filesystem::exists(place, ignored)) return {read_icd_file(place)};
  return {};
}

}  // namespace clwitness
