#include "tools/trace/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "tools/base/error.h"

namespace clwitness {

// O_NONBLOCK keeps a named pipe from stalling the open.
InputFile::InputFile(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw InputError(std::strerror(errno));
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    throw InputError("not a regular file");
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

std::string_view InputFile::read(std::uint64_t offset, std::uint64_t count) {
  count = std::min(count, size_ - std::min(offset, size_));
  if (buffer_.size() < count) buffer_.resize(count);
  std::size_t filled = 0;
  while (filled < count) {
    const ssize_t got =
        pread(descriptor_, &buffer_[filled], count - filled, static_cast<off_t>(offset + filled));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw InputError(std::strerror(errno));
    filled += std::max<ssize_t>(got, 0);
  }
  return {buffer_.data(), filled};
}

}  // namespace clwitness
