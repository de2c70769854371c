#include "layer/os/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "layer/os/cancellation.h"
#include "layer/os/posix/extensions.h"

namespace clwitness::layer::os {
namespace {

// A program that has closed its standard streams, or that counts on getting the lowest numbers,
// must not meet our descriptor there. Past 63 the kernel pauses to grow its table.
int open_out_of_the_way(const std::string& path, int flags, mode_t mode = 0) {
  const int low = open(path.c_str(), flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, mode);
  if (low < 0) return low;
  for (const int least : {60, STDERR_FILENO + 1}) {
    if (low >= least) break;
    const int high = fcntl(low, F_DUPFD_CLOEXEC, least);
    if (high < 0) continue;
    ::close(low);
    return high;
  }
  return low;
}

bool in_shared_directory(const std::string& path) {
  struct stat directory {};
  return stat(path.substr(0, path.rfind('/') + 1).append(".").c_str(), &directory) == 0 &&
         (directory.st_mode & S_IWOTH) != 0;
}

Error rename_without_replacing(const char* from, const char* to) {
  if (rename_exclusively(from, to)) return 0;
  // Network file systems cannot do that, and some lack links too.
  if (link(from, to) == 0) return unlink(from) == 0 ? 0 : errno;
  struct stat existing {};
  if (lstat(to, &existing) == 0) return EEXIST;
  return std::rename(from, to) == 0 ? 0 : errno;
}

}  // namespace

std::size_t page_size() { return sysconf(_SC_PAGESIZE); }

Error make_directories(const std::string& path) {
  if (mkdir(path.c_str(), 0777) == 0 || errno == EEXIST) return 0;
  const std::size_t slash = path.rfind('/');
  if (errno != ENOENT || slash == 0 || slash == std::string::npos) return errno;
  if (const Error error = make_directories(path.substr(0, slash))) return error;
  return mkdir(path.c_str(), 0777) == 0 || errno == EEXIST ? 0 : errno;
}

void append_to_file(const std::string& path, std::string_view bytes) {
  const CancellationBlocker blocker;
  const int descriptor = open_out_of_the_way(path, O_APPEND | O_NONBLOCK);
  if (descriptor < 0) return;
  write_without_signal(descriptor, bytes.data(), bytes.size());
  ::close(descriptor);
}

std::uint64_t file_size_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

File::Identity File::identity_of(int descriptor) {
  struct stat status {};
  if (!read_identity(descriptor, status)) return {};
  return {static_cast<std::uint64_t>(status.st_dev), status.st_ino};
}

Error File::create(const std::string& path, Readers readers) {
  const CancellationBlocker blocker;
  path_ = path;
  descriptor_ =
      open_out_of_the_way(path, O_CREAT | O_EXCL,
                          readers == Readers::kOwner || in_shared_directory(path) ? 0600 : 0666);
  if (descriptor_ < 0) return errno;
  identity_ = identity_of(descriptor_);
  return 0;
}

Error File::rename(const std::string& path) {
  const Error error = rename_without_replacing(path_.c_str(), path.c_str());
  if (error == 0) path_ = path;
  return error;
}

void File::remove() {
  close();
  unlink(path_.c_str());
}

void File::close() {
  const CancellationBlocker blocker;
  if (descriptor_ >= 0 && identity_of(descriptor_) == identity_) ::close(descriptor_);
  descriptor_ = -1;
}

Error File::ensure_open() {
  if (descriptor_ >= 0 && identity_of(descriptor_) == identity_) return 0;
  const CancellationBlocker blocker;
  descriptor_ = open_out_of_the_way(path_, O_NONBLOCK);
  if (descriptor_ < 0) return errno;
  if (identity_of(descriptor_) == identity_) return 0;
  ::close(descriptor_);
  descriptor_ = -1;
  return ESTALE;
}

Error File::write(std::uint64_t offset, std::string_view bytes) {
  if (const Error error = ensure_open()) return error;
  const CancellationBlocker blocker;
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return written < 0 ? errno : EIO;
    bytes.remove_prefix(written);
    offset += written;
  }
  return 0;
}

std::optional<char> File::read_byte(std::uint64_t offset) {
  if (ensure_open() != 0) return std::nullopt;
  const CancellationBlocker blocker;
  char byte = 0;
  ssize_t count = 0;
  do {
    count = pread(descriptor_, &byte, 1, static_cast<off_t>(offset));
  } while (count < 0 && errno == EINTR);
  return count == 1 ? std::optional(byte) : std::nullopt;
}

void File::truncate(std::uint64_t size) {
  if (ensure_open() != 0) return;
  [[maybe_unused]] const int result = ftruncate(descriptor_, size);
}

char* File::map(std::uint64_t offset, std::size_t size) {
  if (ensure_open() != 0) return nullptr;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, offset);
  return pages != MAP_FAILED ? static_cast<char*>(pages) : nullptr;
}

}  // namespace clwitness::layer::os
