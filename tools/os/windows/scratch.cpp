#include "tools/os/scratch.h"

#include "tools/os/libuv.h"
#include "tools/os/windows/text.h"

namespace clwitness::os {

std::uint64_t usable_memory() { return uv_get_total_memory(); }

// The paging file is that file.
std::shared_ptr<std::byte> map_temporary_file(std::size_t size) {
  void* start = VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (start == nullptr) throw Error(last_error_text());
  return {static_cast<std::byte*>(start),
          [](std::byte* mapped) { VirtualFree(mapped, 0, MEM_RELEASE); }};
}

}  // namespace clwitness::os
