#include "tools/base/output_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "tools/base/error.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

// A link is kept, and the file behind it replaced. Not so /dev/stdout and its like, which stand for
// a descriptor that is already open.
fs::path file_behind(const fs::path& path) {
  std::error_code error;
  const std::string name = fs::absolute(path, error).lexically_normal();
  if (name.starts_with("/dev/std") || name.starts_with("/dev/fd/") || name.starts_with("/proc/") ||
      !fs::is_symlink(path, error) || !fs::is_regular_file(path, error)) {
    return path;
  }
  return fs::canonical(path);
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  if (path_.empty() || path_ == "-") {
    path_ = "standard output";
    return;
  }
  path_ = file_behind(path_);
  std::error_code ignored;
  const auto status = fs::symlink_status(path_, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    // A device or a pipe must be written to, not replaced.
    stream_ = std::fopen(path_.c_str(), "we");
  } else {
    temporary_ = fmt::format("{}.{}.part", path_.string(), getpid());
    stream_ = std::fopen(temporary_.c_str(), "wxe");
  }
  if (stream_ == nullptr) fail();
  if (fs::is_regular_file(status)) fs::permissions(temporary_, status.permissions(), ignored);
}

OutputFile::~OutputFile() {
  if (stream_ != stdout) std::fclose(stream_);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fflush(stream_) != 0) fail();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  temporary_.clear();
}

void OutputFile::fail() const {
  throw InputError(fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
}

}  // namespace clwitness
