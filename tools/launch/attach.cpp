#include "tools/launch/attach.h"

#include <fmt/format.h>

#include "tools/base/error.h"
#include "tools/base/output_file.h"
#include "tools/launch/loader_lists.h"
#include "tools/os/files.h"
#include "tools/os/program.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrivateVendors = ".vendors";

bool has_shim() { return os::kSystem == os::System::kLinux; }

fs::path make_writable_directory(const fs::path& directory) try {
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) throw os::Error(error.message());
  os::require_writable_directory(directory);
  return fs::canonical(directory);
} catch (const os::Error& error) {
  throw InputError(
      fmt::format("cannot write traces to '{}': {}", directory.string(), error.what()));
}

std::optional<std::string> joined_list(const std::vector<std::string>& entries,
                                       char separator = os::kListSeparator) {
  if (entries.empty()) return std::nullopt;
  return fmt::format("{}", fmt::join(entries, std::string(1, separator)));
}

// The variable's list with commas, ending in `last` and holding no other file of that name.
std::optional<std::string> list_ending_in(const fs::path& last, const std::string& variable) {
  std::vector<std::string> entries = os::list_in_variable(variable, ',');
  std::erase_if(entries,
                [&](const fs::path& entry) { return entry.filename() == last.filename(); });
  entries.push_back(last.string());
  return joined_list(entries, ',');
}

// The last layer is nearest the program, and sees the counters that the program is given. A user
// who has put the library into the list has chosen its place.
std::optional<std::string> layers_with(const std::string& library) {
  std::vector<std::string> layers = os::list_in_variable("OPENCL_LAYERS");
  const auto place = std::ranges::find_if(layers, is_layer_library) - layers.begin();
  std::erase_if(layers, is_layer_library);
  if (!library.empty()) layers.insert(layers.begin() + place, library);
  return joined_list(layers);
}

std::optional<std::string> filenames_with(const std::string& library) {
  std::vector<std::string> drivers = os::list_in_variable("OCL_ICD_FILENAMES");
  if (library.empty() && std::ranges::none_of(drivers, is_layer_library)) {
    return os::environment_value("OCL_ICD_FILENAMES");
  }
  std::erase_if(drivers, is_layer_library);
  if (!library.empty()) drivers.insert(drivers.begin(), library);
  return joined_list(drivers);
}

// Once OCL_ICD_FILENAMES is set, ocl-icd 2.3.5 finds no driver unless OCL_ICD_VENDORS is a
// directory. The loaders that need the first never took anything else.
bool adding_to_filenames_is_harmless(const std::optional<OpenclLibrary>& expected,
                                     const std::string& program) {
  if (!os::list_in_variable("OCL_ICD_FILENAMES").empty()) return true;
  const std::string vendors = os::environment_value("OCL_ICD_VENDORS").value_or("");
  std::error_code ignored;
  if (!vendors.empty() && !fs::is_directory(vendors, ignored)) return false;
  if (!expected || !can_attach_as_layer(expected->facts)) return true;
  // The program may yet set that variable itself. PyOpenCL's wheels bring this loader.
  const bool is_python = fs::path(program).filename().string().starts_with("python");
  return !is_python && !(expected->facts.is_ocl_icd && expected->facts.reads_filenames);
}

// The directory outlives the run, since a child that does so too would otherwise lose its drivers.
void hide_vendors_behind(const std::string& library, const fs::path& output,
                         os::EnvironmentChanges& changes) {
  if (!has_shim()) throw InputError("--attach icd works only on Linux");
  const fs::path vendors = make_writable_directory(output / kPrivateVendors);
  OutputFile icd(vendors / "clwitness.icd");
  icd.write(library + "\n");
  icd.commit();

  const auto original = os::environment_value("OCL_ICD_VENDORS");
  const bool already_hidden = original && original->ends_with(fmt::format("/{}/", kPrivateVendors));
  if (!already_hidden) changes["CLWITNESS_VENDORS"] = original;
  // Old Khronos loaders join the directory and the file name with nothing between.
  changes["OCL_ICD_VENDORS"] = vendors.string() + "/";
}

// kLayer stands for the loader's lists, which is OCL_ICD_FILENAMES too.
Attach way_needed_by(const OpenclLibrary& library, bool fits_in_list) {
  const LoaderFacts& loader = library.facts;
  if (library.chosen) return Attach::kReplace;
  if (fits_in_list && (can_attach_as_layer(loader) || (has_shim() && loader.reads_filenames))) {
    return Attach::kLayer;
  }
  return has_shim() && loader.reads_vendors ? Attach::kIcd : Attach::kReplace;
}

}  // namespace

os::EnvironmentChanges detach_environment(const fs::path& scratch) {
  return {{"OPENCL_LAYERS", layers_with("")},
          {"OCL_ICD_FILENAMES", filenames_with("")},
          {"CLWITNESS_SAMPLE", "0"},
          {"CLWITNESS_OUTPUT", fs::absolute(scratch).string()}};
}

os::EnvironmentChanges attach_environment(const fs::path& output, Attach way,
                                          const std::optional<OpenclLibrary>& expected,
                                          const std::string& program) {
  const std::string library = os::path_for_loader(find_layer_library());
  const bool fits_in_list = library.find(os::kListSeparator) == std::string::npos;
  if (way == Attach::kLayer && !fits_in_list) {
    throw InputError(
        fmt::format("a layer's path cannot hold '{}': {}", os::kListSeparator, library));
  }
  const bool automatic = way == Attach::kAuto;
  if (automatic) way = expected ? way_needed_by(*expected, fits_in_list) : Attach::kLayer;
  // The replacement is a second copy of the recorder, so no call may pass through both.
  const bool spare_layer = automatic && way == Attach::kReplace && !expected->is_replacement &&
                           !can_attach_as_layer(expected->facts);
  const bool as_layer = fits_in_list && (way == Attach::kLayer || spare_layer);
  const bool in_filenames = automatic && as_layer && way == Attach::kLayer && has_shim() &&
                            adding_to_filenames_is_harmless(expected, program);

  const fs::path directory = make_writable_directory(output);
  os::EnvironmentChanges changes{
      {"CLWITNESS_OUTPUT", directory.string()},
      {"CLWITNESS_LIBRARY", library},
      {"OPENCL_LAYERS", layers_with(as_layer ? library : "")},
      {"OCL_ICD_FILENAMES", filenames_with(in_filenames ? library : "")}};
  if (way == Attach::kIcd) hide_vendors_behind(library, directory, changes);
  if (way == Attach::kReplace) replace_library(expected, program, directory, changes);
  return changes;
}

os::EnvironmentChanges sycl_environment() {
  const fs::path library = find_layer_library();
  if (library.string().find(',') != std::string::npos) {
    throw InputError(
        fmt::format("a SYCL subscriber's path cannot hold a comma: {}", library.string()));
  }
  // The runtime opens the dispatcher itself, and looks in its own directory. So a bare name finds
  // the right release in every process, even one that loads SYCL later, as Python does.
  std::string dispatcher = os::environment_value("XPTI_FRAMEWORK_DISPATCHER").value_or("");
  if (dispatcher.empty()) {
    dispatcher = os::kSystem == os::System::kWindows ? "xptifw.dll" : "libxptifw.so";
  }
  return {{"XPTI_TRACE_ENABLE", "1"},
          {"XPTI_FRAMEWORK_DISPATCHER", dispatcher},
          {"XPTI_SUBSCRIBERS", list_ending_in(library, "XPTI_SUBSCRIBERS")},
          {"UR_ENABLE_LAYERS", list_ending_in("UR_LAYER_TRACING", "UR_ENABLE_LAYERS")}};
}

}  // namespace clwitness
