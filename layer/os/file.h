#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace clwitness::layer::os {

// An errno; 0 for success.
using Error = int;

std::size_t page_size();

// Makes the missing parents too.
Error make_directories(const std::string& path);

// Does nothing unless the file exists.
void append_to_file(const std::string& path, std::string_view bytes);

// The process's own limit (ulimit -f). Passing it would raise SIGXFSZ.
std::uint64_t file_size_limit();

enum class Readers : std::uint8_t { kAny, kOwner };

// A new file, which stays usable when the program closes or reuses its descriptor.
class File {
 public:
  // EEXIST when anything has the name, even a dangling link. In a directory that all may write to,
  // only its owner may read it.
  Error create(const std::string& path, Readers readers = Readers::kAny);
  // EEXIST when anything has the name.
  Error rename(const std::string& path);
  void remove();
  // Closes the descriptor unless it has become the program's.
  void close();

  Error write(std::uint64_t offset, std::string_view bytes);
  // Nothing past the end of the file, or when the file cannot be read.
  std::optional<char> read_byte(std::uint64_t offset);
  // False when the name has gone, or has come to mean another file.
  bool reopen() {
    close();
    return ensure_open() == 0;
  }
  void truncate(std::uint64_t size);
  // Shared, writable pages; null when the file system has none to give.
  char* map(std::uint64_t offset, std::size_t size);

  // False on a network file system, where a store into a mapping can raise SIGBUS at any time.
  bool suits_mapping() const;
  const std::string& path() const { return path_; }

 private:
  struct Identity {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    bool operator==(const Identity&) const = default;
  };

  static Identity identity_of(int descriptor);
  Error ensure_open();

  std::string path_;
  Identity identity_;
  int descriptor_ = -1;
};

// Takes a mapping's page faults at once, and turns what would be SIGBUS into an error.
Error prepare_for_writing(char* pages, std::size_t size);

}  // namespace clwitness::layer::os
