#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string_view>

#include "tools/os/error.h"

// What std::filesystem and <cstdio> lack, or do differently on each system. Failures throw Error.
namespace clwitness::os {

// A binary stream that child processes do not inherit. An existing file is emptied.
std::FILE* open_for_writing(const std::filesystem::path& path);

// The same for a new file. Null when something has that name already.
std::FILE* create_new_file(const std::filesystem::path& path);

// Gives `from` the name `to`, and replaces a file of that name in one step.
void replace_file(const std::filesystem::path& from, const std::filesystem::path& to);

// A new directory in `parent`, named `prefix` and six random characters.
std::filesystem::path make_unique_directory(const std::filesystem::path& parent,
                                            std::string_view prefix);

void require_writable_directory(const std::filesystem::path& directory);

bool is_terminal(std::FILE* stream);

// A regular file, read by position. Its writer may go on changing, renaming or removing it.
class ReadableFile {
 public:
  explicit ReadableFile(const std::filesystem::path& path);
  ReadableFile(const ReadableFile&) = delete;
  ReadableFile& operator=(const ReadableFile&) = delete;
  ~ReadableFile();

  // As it was when the file was opened.
  std::uint64_t size() const { return size_; }

  // Returns how many bytes it read, which is fewer than asked only at the end of the file.
  std::size_t read(std::uint64_t offset, std::span<char> bytes) const;

 private:
  int descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace clwitness::os
