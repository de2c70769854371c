#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "tools/import/text_reader.h"

namespace clwitness {

// Far above any real row, and below what a trace's chunk can hold.
inline constexpr std::size_t kMaxRowBytes = 256 * 1024;

// The lines of a text file, with any kind of line end. Its opening can be read again and again,
// even from a pipe, to find out what it is.
class LineReader {
 public:
  // "-" is standard input.
  explicit LineReader(const std::filesystem::path& file) : reader_(file) {}

  // Reads a line into `line`, without its end. False when there is none.
  bool next(std::string& line);

  // Takes some text, whatever its lines. Empty at the end.
  std::string_view next_block();

  // Back to the first line. Until commit(), all that was read is kept for this.
  void rewind() { position_ = number_ = 0; }
  void commit() { keeping_ = false; }
  // Enough for the settings and build logs that tools print before the first command.
  bool in_opening() const { return position_ < (16U << 20); }

  // Of the last line read: its number, from 1, and what ended it, which is nothing at a cut.
  std::uint64_t number() const { return number_; }
  const std::string& line_end() const { return line_end_; }

 private:
  // Whether unread text remains, after reading more if need be.
  bool fill();

  TextReader reader_;
  bool keeping_ = true;
  std::string text_;
  std::size_t position_ = 0;
  std::uint64_t number_ = 0;
  std::string line_end_;
};

}  // namespace clwitness
