#include "tools/launch/attach.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "tools/base/error.h"
#include "tools/base/output_file.h"
#include "tools/launch/search_path.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrivateVendors = ".vendors";

fs::path make_writable_directory(const fs::path& directory) {
  std::error_code error;
  fs::create_directories(directory, error);
  if (!error && access(directory.c_str(), W_OK | X_OK) != 0) {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    throw InputError(
        fmt::format("cannot write traces to '{}': {}", directory.string(), error.message()));
  }
  return fs::canonical(directory);
}

// The variable's list without any copy of the library, led by `first` if that is not empty. Only
// the first entry is sure to reach child processes.
std::optional<std::string> list_led_by(std::string first, const std::string& variable) {
  for (const std::string& entry : list_in_variable(variable)) {
    if (fs::path(entry).filename() != kLibraryName) first += (first.empty() ? "" : ":") + entry;
  }
  return first.empty() ? std::nullopt : std::optional(first);
}

// The directory outlives the run, since a child that does so too would otherwise lose its drivers.
void hide_vendors_behind(const fs::path& library, const fs::path& output,
                         EnvironmentChanges& changes) {
  const fs::path vendors = make_writable_directory(output / kPrivateVendors);
  OutputFile icd(vendors / "clwitness.icd");
  icd.write(library.string() + "\n");
  icd.commit();

  const auto original = environment_value("OCL_ICD_VENDORS");
  const bool already_hidden = original && original->ends_with(fmt::format("/{}/", kPrivateVendors));
  if (!already_hidden) changes["CLWITNESS_VENDORS"] = original;
  // Old Khronos loaders join the directory and the file name with nothing between.
  changes["OCL_ICD_VENDORS"] = vendors.string() + "/";
}

}  // namespace

fs::path find_layer_library() {
  const fs::path libraries = fs::canonical("/proc/self/exe").parent_path().parent_path() / "lib";
  for (const fs::path& directory : {libraries / "clwitness", libraries}) {
    if (fs::exists(directory / kLibraryName)) return directory / kLibraryName;
  }
  throw InputError(fmt::format("{} is in neither {} nor its clwitness subdirectory", kLibraryName,
                               libraries.string()));
}

EnvironmentChanges attach_environment(const fs::path& output, Attach way,
                                      const std::optional<IcdLoader>& expected) {
  const std::string library = find_layer_library();
  const bool fits_in_list = library.find(':') == std::string::npos;
  if (way == Attach::kLayer && !fits_in_list) {
    throw InputError(fmt::format("a layer's path cannot hold a colon: {}", library));
  }
  const bool lists_ignored = expected && !expected->has_layers && !expected->reads_filenames;
  if (way == Attach::kAuto && (lists_ignored || !fits_in_list)) way = Attach::kIcd;

  const fs::path directory = make_writable_directory(output);
  EnvironmentChanges changes{
      {"CLWITNESS_OUTPUT", directory},
      {"OPENCL_LAYERS", list_led_by(way != Attach::kIcd ? library : "", "OPENCL_LAYERS")},
      {"OCL_ICD_FILENAMES", list_led_by(way == Attach::kAuto ? library : "", "OCL_ICD_FILENAMES")}};
  if (way == Attach::kIcd) hide_vendors_behind(library, directory, changes);
  return changes;
}

}  // namespace clwitness
