#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <span>

#include "layer/core/log.h"
#include "layer/opencl/dispatch_functions.h"
#include "layer/opencl/entry/linux/vendor_driver.h"
#include "layer/opencl/hooks/hook_table.h"
#include "layer/opencl/state/driver.h"
#include "layer/os/linux/writable_pages.h"

namespace clwitness::layer {
namespace {

constexpr std::size_t kNewestSlot = 149;
using SlotArray = std::array<void*, std::max(kDispatchSlots, kNewestSlot + 1)>;

// An ICD-2 driver keeps a tag in two slots that no loader calls.
constexpr auto kIcd2Tag = static_cast<std::uintptr_t>(0x4F50454E434C3331);
constexpr std::array<std::size_t, 2> kIcd2TagSlots{0, 31};

// A table's length is published nowhere, and a slot past the platform's version may hold anything.
std::size_t slots_for_version(int version) {
  constexpr std::pair<int, std::size_t> kReleases[] = {{31, 150}, {30, 149}, {22, 146}, {21, 144},
                                                       {20, 136}, {12, 109}, {11, 89}};
  constexpr std::size_t kFirstReleaseSlots = 66;
  for (const auto& [number, slots] : kReleases) {
    if (version >= number) return slots;
  }
  return kFirstReleaseSlots;
}

// An ICD-2 driver may leave its table empty.
void fill_from_icd2_lookup(const VendorPlatform& platform, std::span<void*> slots) {
  const auto lookup = reinterpret_cast<void* (*)(cl_platform_id, const char*)>(
      platform.lookup("clIcdGetFunctionAddressForPlatformKHR"));
  const auto fill = [&](std::size_t offset, const char* name) {
    const std::size_t slot = offset / sizeof(void*);
    if (lookup != nullptr && slot < slots.size() && slots[slot] == nullptr) {
      slots[slot] = lookup(platform.id, name);
    }
  };
#define CLWITNESS_FILL(name, arity) fill(offsetof(cl_icd_dispatch, name), #name);
  CLWITNESS_DISPATCH_FUNCTIONS(CLWITNESS_FILL)
#undef CLWITNESS_FILL
  fill(kNewestSlot * sizeof(void*), CLWITNESS_NEWEST_FUNCTION);
  for (const std::size_t slot : kIcd2TagSlots) slots[slot] = nullptr;
}

// Another loader may be calling through the table. The tag in slot 0 goes last.
void store_slots(std::span<void*> table, const SlotArray& originals, const SlotArray& hooks) {
  for (std::size_t slot = table.size(); slot-- > 0;) {
    void* function = hooks[slot] != nullptr ? hooks[slot] : originals[slot];
    if (function != table[slot]) std::atomic_ref(table[slot]).store(function);
  }
}

FunctionLookup patch_new_table(const VendorPlatform& platform) {
  const std::span table(reinterpret_cast<void**>(platform.table()),
                        slots_for_version(version_in(platform.info(CL_PLATFORM_VERSION))));
  SlotArray originals{};
  std::ranges::copy(table, originals.begin());
  if (reinterpret_cast<std::uintptr_t>(table[0]) == kIcd2Tag) {
    fill_from_icd2_lookup(platform, std::span(originals).first(table.size()));
  }

  cl_icd_dispatch next;
  std::memcpy(&next, originals.data(), sizeof next);
  next.clGetExtensionFunctionAddress = platform.lookup;
  const os::WritablePages pages(table.data(), table.size_bytes());
  const cl_icd_dispatch* hooks =
      pages.writable() ? make_hook_table(&next, table.size(), Source::kShim, other_layers())
                       : nullptr;
  if (hooks == nullptr) {
    log_warning(
        "{} is not traced: {}", platform.info(CL_PLATFORM_NAME),
        !pages.writable() ? "its dispatch table cannot be made writable" : "too many drivers");
    return platform.lookup;
  }
  SlotArray hooked{};
  std::memcpy(hooked.data(), hooks, sizeof *hooks);
  store_slots(table, originals, hooked);
  log_debug("hooked the dispatch table of {}", platform.info(CL_PLATFORM_NAME));
  return hooks->clGetExtensionFunctionAddress;
}

}  // namespace

FunctionLookup patch_platform(const VendorPlatform& platform) {
  static std::mutex mutex;
  static auto& patched = *new std::map<const cl_icd_dispatch*, FunctionLookup>;
  const std::lock_guard lock(mutex);
  FunctionLookup& lookup = patched[platform.table()];
  if (lookup == nullptr) lookup = patch_new_table(platform);
  return lookup;
}

}  // namespace clwitness::layer
