// The entry points that a loader calls on an ICD. The shim wraps no handle: it opens the real
// drivers and hooks their dispatch tables. Added to a loader's list it offers no platform, since
// the loader finds them all itself. Alone in a vendor directory it offers the real ones.

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>

#include "layer/core/log.h"
#include "layer/opencl/entry/linux/vendor_driver.h"
#include "layer/opencl/entry/list_variable.h"
#include "layer/opencl/entry/self_layering.h"
#include "layer/opencl/entry/suffix_lookup.h"
#include "layer/os/export.h"
#include "layer/os/process.h"

namespace clwitness::layer {
namespace {

using VendorPlatforms = std::vector<VendorPlatform>;

// A loader asks once for each time that it finds this library named. Counts from 0, and starts
// again for a loader that was unloaded and has come back.
std::size_t mention_being_read(const Loader& loader, std::size_t mentions) {
  static std::mutex mutex;
  static auto& asked = *new std::map<const void*, std::size_t>;
  const std::lock_guard lock(mutex);
  return asked[loader.image]++ % mentions;
}

// Only ocl-icd lists a library's platforms again when the library is named twice.
void drop_repeated_platforms(VendorPlatforms& platforms, const VendorPlatforms& listed_earlier) {
  std::set<cl_platform_id> listed;
  for (const VendorPlatform& platform : listed_earlier) listed.insert(platform.id);
  std::erase_if(platforms,
                [&](const auto& platform) { return !listed.insert(platform.id).second; });
}

void patch_platforms(const VendorPlatforms& platforms) {
  for (const VendorPlatform& platform : platforms) patch_platform(platform);
}

VendorPlatforms stand_in_for_vendors(const Loader& loader, const Libraries& filenames) {
  const std::size_t earlier_mentions = std::ranges::count_if(filenames, os::names_own_library);
  if (mention_being_read(loader, earlier_mentions + 1) != earlier_mentions) return {};

  const VendorPlatforms named = open_platforms(loader, filenames);
  VendorPlatforms hidden = open_platforms(loader, vendor_libraries(loader, "CLWITNESS_VENDORS"));
  if (!loader.is_ocl_icd) drop_repeated_platforms(hidden, named);
  patch_platforms(named);
  for (const VendorPlatform& platform : hidden) {
    suffix_lookups.add(platform.info(CL_PLATFORM_ICD_SUFFIX_KHR), patch_platform(platform));
  }
  patch_platforms(open_platforms(loader, wheel_libraries(loader)));
  return hidden;
}

void join_vendors(const Loader& loader, Libraries libraries) {
  const Libraries bundled = wheel_libraries(loader);
  libraries.insert(libraries.end(), bundled.begin(), bundled.end());

  const bool mishandles_empty_icds = loader.is_ocl_icd && !loader.reads_filenames;
  if (mishandles_empty_icds && loader.reads_layers) {
    const VendorPlatforms platforms = open_platforms(loader, libraries);
    for (const VendorPlatform& platform : platforms) {
      suffix_lookups.add(platform.info(CL_PLATFORM_ICD_SUFFIX_KHR), platform.lookup);
    }
    // Without a platform the loader would load no layer, and so leave the variable changed.
    if (!platforms.empty()) request_layering();
    return;
  }
  const bool layer_follows =
      loader.reads_layers &&
      std::ranges::any_of(libraries_in_variable("OPENCL_LAYERS"), os::names_own_library);
  if (!layer_follows) patch_platforms(open_platforms(loader, libraries));
}

// Returns the platforms that the loader would not find by itself.
VendorPlatforms attach_to_drivers(const Loader& loader) {
  Libraries libraries;
  if (loader.reads_filenames) libraries = libraries_in_variable("OCL_ICD_FILENAMES");
  restore_cut_variable("OCL_ICD_FILENAMES");

  const Libraries vendors = vendor_libraries(loader, "OCL_ICD_VENDORS");
  if (vendors.size() == 1 && os::names_own_library(vendors.front())) {
    return stand_in_for_vendors(loader, libraries);
  }
  libraries.insert(libraries.end(), vendors.begin(), vendors.end());
  join_vendors(loader, std::move(libraries));
  return {};
}

// A loader asks for the number of platforms and then, on the same thread, for the list.
thread_local const VendorPlatforms* offered_platforms = nullptr;

cl_int offer_platforms(cl_uint capacity, cl_platform_id* out, cl_uint* count) noexcept {
  const os::ErrnoKeeper errno_keeper;
  if (out == nullptr || offered_platforms == nullptr) {
    try {
      const Loader loader = loader_at(__builtin_return_address(0));
      const auto* offered = new VendorPlatforms(attach_to_drivers(loader));
      delete std::exchange(offered_platforms, offered);
    } catch (const std::exception& error) {
      log_warning("cannot attach as an ICD: {}", error.what());
      return CL_OUT_OF_HOST_MEMORY;
    }
    os::take_library_error();
  }
  const VendorPlatforms& offered = *offered_platforms;
  if (count != nullptr) *count = offered.size();
  for (std::size_t i = 0; out != nullptr && i < std::min<std::size_t>(capacity, offered.size());
       ++i) {
    out[i] = offered[i].id;
  }
  const bool none = offered.empty();
  if (none || out != nullptr) delete std::exchange(offered_platforms, nullptr);
  return none ? CL_PLATFORM_NOT_FOUND_KHR : CL_SUCCESS;
}

// ocl-icd wants this function from the ICD itself, not from the platform's table.
cl_int forward_platform_info(cl_platform_id id, cl_platform_info name, std::size_t capacity,
                             void* out, std::size_t* size) {
  return VendorPlatform{id}.table()->clGetPlatformInfo(id, name, capacity, out, size);
}

}  // namespace

CLWITNESS_EXPORT void* CL_API_CALL clGetExtensionFunctionAddress(const char* name) {
  if (name == nullptr) return nullptr;
  const std::string_view wanted = name;
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(offer_platforms);
  if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(forward_platform_info);
  const FunctionLookup driver = wanted.starts_with("clIcd") ? nullptr : suffix_lookup_for(name);
  return driver != nullptr ? driver(name) : nullptr;
}

}  // namespace clwitness::layer
