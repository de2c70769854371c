#include "tools/table/column.h"

#include <atomic>
#include <mutex>

#include "tools/base/error.h"
#include "tools/os/error.h"
#include "tools/os/scratch.h"

namespace clwitness {

std::shared_ptr<std::byte> column_memory(std::size_t size) {
  static const std::uint64_t heap_limit = os::usable_memory() / 4;
  static std::atomic<std::uint64_t> on_heap;
  if (on_heap + size <= heap_limit) {
    on_heap += size;
    return {new std::byte[size](), [size](const std::byte* block) {
              on_heap -= size;
              delete[] block;
            }};
  }

  constexpr std::size_t kFileBytes = 16U << 20;
  static std::mutex mutex;
  static std::shared_ptr<std::byte> file;
  static std::size_t used = kFileBytes;
  const std::scoped_lock lock(mutex);
  try {
    if (used + size > kFileBytes) {
      file = os::map_temporary_file(kFileBytes);
      used = 0;
    }
  } catch (const os::Error& error) {
    throw InputError(std::string("too large for memory, and ") + error.what());
  }
  used += size;
  return {file, file.get() + used - size};
}

}  // namespace clwitness
