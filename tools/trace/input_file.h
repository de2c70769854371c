#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "tools/os/files.h"

namespace clwitness {

// A regular file, read by position. It is not mapped, since its writer may still be changing it.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  // The file that `write` makes. It lives on without a name, which not even a kill leaves behind.
  static InputFile temporary(const std::function<void(const std::filesystem::path&)>& write);

  std::uint64_t size() const { return file_->size(); }
  // Up to `count` bytes, valid until the next read.
  std::string_view read(std::uint64_t offset, std::uint64_t count);

 private:
  std::unique_ptr<os::ReadableFile> file_;
  std::string buffer_;
};

}  // namespace clwitness
