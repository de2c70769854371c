#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace clwitness {

// A regular file, read by position. It is not mapped, since its writer may still be changing it.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  // From now on `path` reads as the temporary file that `write` makes, so that every pass sees the
  // same bytes and messages keep the name that the user gave.
  static void substitute(const std::filesystem::path& path,
                         const std::function<void(const std::filesystem::path&)>& write);

  bool is_substitute() const;
  std::uint64_t size() const;

  // Up to `count` bytes, valid until the next read.
  std::string_view read(std::uint64_t offset, std::uint64_t count);

  struct Source;

 private:
  std::shared_ptr<Source> source_;
  std::string buffer_;
};

}  // namespace clwitness
