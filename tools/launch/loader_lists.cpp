#include "tools/launch/loader_lists.h"

#include "tools/launch/installation.h"
#include "tools/os/program.h"

namespace clwitness {
namespace {

VendorSettings own_vendor_settings() {
  return {os::environment_value("OCL_ICD_VENDORS"), os::environment_value("OPENCL_VENDOR_PATH")};
}

std::vector<DriverEntry> layer_files(const LoaderFacts& loader) {
  const std::filesystem::path directory =
      os::environment_value("OPENCL_LAYER_PATH")
          .value_or((loader.default_vendors.parent_path() / "layers").string());
  std::vector<DriverEntry> layers;
  std::error_code ignored;
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator(directory, ignored)) {
    if (file.extension() == ".lay") layers.push_back(read_icd_file(file));
  }
  std::ranges::sort(layers, {}, &DriverEntry::source);
  return layers;
}

}  // namespace

std::string vendor_place(const LoaderFacts& loader) {
  return vendor_place(loader, own_vendor_settings());
}

std::vector<DriverEntry> listed_drivers(const LoaderFacts& loader) {
  std::vector<DriverEntry> entries;
  if (loader.reads_filenames) {
    for (const std::string& library : os::list_in_variable("OCL_ICD_FILENAMES")) {
      entries.push_back({"OCL_ICD_FILENAMES", library});
    }
  }
  std::vector<DriverEntry> vendors = vendor_drivers(loader, own_vendor_settings());
  std::ranges::sort(vendors, {}, &DriverEntry::source);
  entries.insert(entries.end(), vendors.begin(), vendors.end());
  return entries;
}

std::vector<DriverEntry> listed_layers(const LoaderFacts& loader) {
  if (!loader.reads_layers) return {};
  auto layers = loader.reads_layer_files ? layer_files(loader) : std::vector<DriverEntry>();
  for (const std::string& library : os::registry_values(kLayersRegistryKey)) {
    layers.push_back({"registry", library});
  }
  if (os::is_elevated()) return layers;
  for (const std::string& library : os::list_in_variable("OPENCL_LAYERS")) {
    layers.push_back({"OPENCL_LAYERS", library});
  }
  return layers;
}

bool can_attach_as_layer(const LoaderFacts& loader) {
  return loader.reads_layers &&
         (!os::is_elevated() ||
          std::ranges::any_of(listed_layers(loader), is_layer_library, &DriverEntry::library));
}

}  // namespace clwitness
