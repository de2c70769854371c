#include "tools/base/output_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "tools/base/error.h"
#include "tools/os/files.h"
#include "tools/os/system.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

// A link is kept, and the file behind it replaced. Not so /dev/stdout and its like, which stand for
// a descriptor that is already open.
fs::path file_behind(const fs::path& path) {
  std::error_code error;
  const std::string name = fs::absolute(path, error).lexically_normal().string();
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
  try {
    if (fs::exists(status) && !fs::is_regular_file(status)) {
      // A device or a pipe must be written to, not replaced.
      stream_ = os::open_for_writing(path_);
    } else {
      temporary_ = fmt::format("{}.{}.part", path_.string(), os::process_id());
      stream_ = os::create_new_file(temporary_);
    }
  } catch (const os::Error& error) {
    fail(error.what());
  }
  if (stream_ == nullptr) fail(temporary_.string() + " is in the way");
  if (fs::is_regular_file(status)) fs::permissions(temporary_, status.permissions(), ignored);
}

OutputFile::~OutputFile() {
  if (stream_ != stdout) std::fclose(stream_);
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size())
    fail(std::strerror(errno));
}

void OutputFile::commit() {
  if (std::fflush(stream_) != 0) fail(std::strerror(errno));
  try {
    if (!temporary_.empty()) os::replace_file(temporary_, path_);
  } catch (const os::Error& error) {
    fail(error.what());
  }
  temporary_.clear();
}

void OutputFile::fail(std::string_view reason) const {
  throw InputError(fmt::format("cannot write {}: {}", path_.string(), reason));
}

}  // namespace clwitness
