#include "tools/launch/driver_list.h"

#include <algorithm>

#include "tools/os/environment.h"

namespace clwitness {
namespace {

VendorSettings own_vendor_settings() {
  return {os::environment_value("OCL_ICD_VENDORS"), os::environment_value("OPENCL_VENDOR_PATH")};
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

}  // namespace clwitness
