#include "layer/opencl/entry/table_patch.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cinttypes>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <span>

#include "layer/core/log.h"
#include "layer/opencl/entry/slot_names.h"
#include "layer/opencl/entry/text_file.h"
#include "layer/opencl/hooks/hook_table.h"

namespace clwitness::layer {
namespace {

using SlotArray = std::array<void*, kDispatchSlots>;

// An ICD-2 driver keeps a tag in two slots that no loader calls.
constexpr auto kIcd2Tag = static_cast<std::uintptr_t>(0x4F50454E434C3331);
constexpr std::array<std::size_t, 2> kIcd2TagSlots{0, 31};

// A table's length is published nowhere, and a slot past the platform's version may hold anything.
std::size_t slots_for_version(const std::string& version) {
  struct Release {
    int number;
    std::size_t slots;
  };
  constexpr std::array<Release, 6> kReleases{
      {{30, 149}, {22, 146}, {21, 144}, {20, 136}, {12, 109}, {11, 89}}};
  constexpr std::size_t kFirstReleaseSlots = 66;
  int major = 0;
  int minor = 0;
  std::sscanf(version.c_str(), "OpenCL %1d.%1d", &major, &minor);
  for (const Release& release : kReleases) {
    if (major * 10 + minor >= release.number) return release.slots;
  }
  return kFirstReleaseSlots;
}

// An ICD-2 driver may leave its table empty.
void fill_from_icd2_lookup(const VendorPlatform& platform, std::span<void*> slots) {
  const auto lookup = reinterpret_cast<void* (*)(cl_platform_id, const char*)>(
      platform.lookup("clIcdGetFunctionAddressForPlatformKHR"));
  const std::vector<std::string> names = split_at(kSlotNames, ' ');
  for (std::size_t slot = 0; lookup != nullptr && slot < slots.size(); ++slot) {
    if (slots[slot] == nullptr) slots[slot] = lookup(platform.id, names[slot].c_str());
  }
  for (const std::size_t slot : kIcd2TagSlots) slots[slot] = nullptr;
}

// Makes the read-only pages of a table writable for as long as it lives.
class WritablePages {
 public:
  explicit WritablePages(std::span<void*> table) {
    const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    const auto begin = reinterpret_cast<std::uintptr_t>(table.data());
    const auto mappings = split_at(read_text_file("/proc/self/maps"), '\n');
    for (std::uintptr_t at = begin / page * page; at < begin + table.size_bytes(); at += page) {
      const int before = protection_at(at, mappings);
      if (mprotect(reinterpret_cast<void*>(at), page, before | PROT_WRITE) != 0) error_ = errno;
      pages_.push_back({reinterpret_cast<void*>(at), page, before});
    }
  }
  WritablePages(const WritablePages&) = delete;
  WritablePages& operator=(const WritablePages&) = delete;
  ~WritablePages() {
    for (const Page& page : pages_) mprotect(page.address, page.size, page.protection);
  }

  int error() const { return error_; }

 private:
  struct Page {
    void* address;
    std::size_t size;
    int protection;
  };

  // Without /proc the page is taken for writable: leaving it so breaks nothing.
  static int protection_at(std::uintptr_t address, const std::vector<std::string>& mappings) {
    for (const std::string& line : mappings) {
      std::uintptr_t begin = 0;
      std::uintptr_t end = 0;
      std::array<char, 5> mode{};
      std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " %4s", &begin, &end, mode.data());
      if (address < begin || address >= end) continue;
      return PROT_READ | (mode[1] == 'w' ? PROT_WRITE : 0) | (mode[2] == 'x' ? PROT_EXEC : 0);
    }
    return PROT_READ | PROT_WRITE;
  }

  std::vector<Page> pages_;
  int error_ = 0;
};

// Another loader may be calling through the table. The tag in slot 0 goes last.
void store_slots(std::span<void*> table, const SlotArray& originals, const SlotArray& hooks) {
  for (std::size_t slot = table.size(); slot-- > 0;) {
    void* function = hooks[slot] != nullptr ? hooks[slot] : originals[slot];
    if (function != table[slot]) std::atomic_ref(table[slot]).store(function);
  }
}

FunctionLookup patch_new_table(const VendorPlatform& platform) {
  const std::span table(reinterpret_cast<void**>(platform.table()),
                        slots_for_version(platform.info(CL_PLATFORM_VERSION)));
  SlotArray originals{};
  std::ranges::copy(table, originals.begin());
  if (reinterpret_cast<std::uintptr_t>(table[0]) == kIcd2Tag) {
    fill_from_icd2_lookup(platform, std::span(originals).first(table.size()));
  }

  auto next = std::bit_cast<cl_icd_dispatch>(originals);
  next.clGetExtensionFunctionAddress = platform.lookup;
  const WritablePages pages(table);
  const cl_icd_dispatch* hooks =
      pages.error() == 0 ? make_hook_table(&next, table.size(), Source::kShim) : nullptr;
  if (hooks == nullptr) {
    log_warning(
        "{} is not traced: {}", platform.info(CL_PLATFORM_NAME),
        pages.error() != 0 ? "its dispatch table cannot be made writable" : "too many drivers");
    return platform.lookup;
  }
  store_slots(table, originals, std::bit_cast<SlotArray>(*hooks));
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
