#include "tools/base/output_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "tools/base/error.h"

namespace clwitness {

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)) {
  if (path_.empty() || path_ == "-") {
    path_ = "standard output";
    return;
  }
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(path_, ignored);
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) {
    // A device, a pipe or a link must be written to, not replaced.
    stream_ = std::fopen(path_.c_str(), "we");
  } else {
    temporary_ = fmt::format("{}.{}.part", path_.string(), getpid());
    stream_ = std::fopen(temporary_.c_str(), "wxe");
  }
  if (stream_ == nullptr) fail();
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
