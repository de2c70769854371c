#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace clwitness {

// Where a subcommand's result goes. A regular file is replaced only by commit(), so a failure
// leaves what was there. Failures are InputErrors that name the file and the cause.
class OutputFile {
 public:
  // An empty path or "-" is standard output.
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();
  std::FILE* stream() const { return stream_; }
  // False for standard output, a pipe or a device, any of which may lead to a terminal.
  bool is_regular_file() const { return !temporary_.empty(); }

 private:
  [[noreturn]] void fail(std::string_view reason) const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::FILE* stream_ = stdout;
};

}  // namespace clwitness
