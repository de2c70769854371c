#include "tools/trace/input_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "tools/base/error.h"

namespace clwitness {

InputFile::InputFile(const std::filesystem::path& path) try
    : file_(std::make_unique<os::ReadableFile>(path)) {
} catch (const os::Error& error) {
  throw InputError(path.string() + ": " + error.what());
}

InputFile InputFile::temporary(const std::function<void(const std::filesystem::path&)>& write) {
  std::random_device random;
  const auto path = std::filesystem::temp_directory_path() /
                    fmt::format("clwitness-{:08x}{:08x}", random(), random());
  write(path);
  InputFile file(path);
  std::filesystem::remove(path);
  return file;
}

std::string_view InputFile::read(std::uint64_t offset, std::uint64_t count) {
  count = std::min(count, size() - std::min(offset, size()));
  if (buffer_.size() < count) buffer_.resize(count);
  return {buffer_.data(), file_->read(offset, std::span(buffer_).first(count))};
}

}  // namespace clwitness
