#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace clwitness {

// A regular file, read by position. It is not mapped, since its writer may still be changing it.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  std::uint64_t size() const { return size_; }

  // Up to `count` bytes, valid until the next read.
  std::string_view read(std::uint64_t offset, std::uint64_t count);

 private:
  int descriptor_;
  std::uint64_t size_ = 0;
  std::string buffer_;
};

}  // namespace clwitness
