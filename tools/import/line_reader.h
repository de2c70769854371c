#pragma once

#include <cstdint>
#include <filesystem>
#include <streambuf>
#include <string>
#include <string_view>

#include "tools/import/text_reader.h"

namespace clwitness {

// Far above any real row, and below what a trace's chunk can hold.
inline constexpr std::size_t kMaxRowBytes = 256 * 1024;

// The lines of a text file, with any kind of line end. Its opening can be read again and again,
// even from a pipe, to find out what it is.
class LineReader : public std::streambuf {
 public:
  // "-" is standard input.
  explicit LineReader(const std::filesystem::path& file) : reader_(file) {}

  // Reads a line into `line`, without its end. False when there is none.
  bool next(std::string& line);

  // The start of the text, whatever its lines.
  std::string_view first_block();

  // Back to the first line. Until commit(), all that was read is kept for this.
  void rewind() {
    setg(eback(), eback(), egptr());
    number_ = 0;
  }
  void commit() { keeping_ = false; }
  // Enough for the settings and build logs that tools print before the first command.
  bool in_opening() const { return gptr() - eback() < 16 << 20; }

  // Of the last line read: its number, from 1, and what ended it, which is nothing at a cut.
  std::uint64_t number() const { return number_; }
  const std::string& line_end() const { return line_end_; }

 private:
  int_type underflow() override;
  bool at_end() { return sgetc() == traits_type::eof(); }

  TextReader reader_;
  bool keeping_ = true;
  std::string text_;
  std::uint64_t number_ = 0;
  std::string line_end_;
};

}  // namespace clwitness
