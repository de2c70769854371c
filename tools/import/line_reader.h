#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

namespace clwitness {

// Far above any real row, and below what a trace's chunk can hold.
inline constexpr std::size_t kMaxRowBytes = 256 * 1024;

// The lines of a text file in UTF-8 or UTF-16, with any kind of line end.
class LineReader {
 public:
  // "-" is standard input.
  explicit LineReader(const std::filesystem::path& file);

  // Reads a line into `line`, as UTF-8 and without its end. False when there is none.
  bool next(std::string& line);

  // Of the last line read: its number, from 1, and what ended it, which is nothing at a cut.
  std::uint64_t number() const { return number_; }
  const std::string& line_end() const { return line_end_; }

 private:
  enum class Encoding { kUtf8, kUtf16Little, kUtf16Big };

  void detect_encoding();
  // Whether unread text remains, after reading more if need be.
  bool fill();
  void decode_utf16();

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  Encoding encoding_ = Encoding::kUtf8;
  bool started_ = false;
  std::string text_;
  std::size_t position_ = 0;
  char32_t high_surrogate_ = 0;
  std::uint64_t number_ = 0;
  std::string line_end_;
};

}  // namespace clwitness
