#include "tools/os/scratch.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <vector>

#include "tools/os/libuv.h"

namespace clwitness::os {

std::uint64_t usable_memory() {
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);
  // Zero stands for no constraint, and wraps.
  return std::min<std::uint64_t>(
      {uv_get_total_memory(), uv_get_constrained_memory() - 1, data.rlim_cur});
}

std::shared_ptr<std::byte> map_temporary_file(std::size_t size) {
  std::string path = std::filesystem::temp_directory_path() / "clwitness-XXXXXX";
  const int file = mkstemp(path.data());
  unlink(path.c_str());
  // Written out, since a full disk would otherwise show as a SIGBUS.
  const std::vector<char> zeros(size);
  void* start = file >= 0 && write(file, zeros.data(), size) == std::ssize(zeros)
                    ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                    : MAP_FAILED;
  close(file);
  if (start == MAP_FAILED) throw Error("no room for a temporary file in " + path);
  return {static_cast<std::byte*>(start), [size](std::byte* mapped) { munmap(mapped, size); }};
}

}  // namespace clwitness::os
