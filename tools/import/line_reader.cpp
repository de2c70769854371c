#include "tools/import/line_reader.h"

#include <algorithm>

#include "tools/import/row.h"

namespace clwitness {

bool LineReader::next(std::string& line) {
  line.clear();
  if (at_end()) return false;
  ++number_;
  line_end_.clear();
  while (line_end_.empty() && !at_end()) {
    char* end = std::find_if(gptr(), egptr(), [](char c) { return c == '\n' || c == '\r'; });
    line.append(gptr(), end);
    if (line.size() > kMaxRowBytes) throw TableError(number_, "it is too long for a table's row");
    setg(eback(), end, egptr());
    if (end != egptr()) line_end_ = static_cast<char>(sbumpc());
  }
  if (line_end_ == "\r" && sgetc() == '\n') line_end_ += static_cast<char>(sbumpc());
  return true;
}

std::string_view LineReader::first_block() {
  rewind();
  return at_end() ? "" : std::string_view(text_);
}

LineReader::int_type LineReader::underflow() {
  if (!keeping_) text_.clear();
  const std::size_t position = text_.size();
  const bool more = reader_.read_into(text_);
  setg(text_.data(), text_.data() + position, text_.data() + text_.size());
  return more ? traits_type::to_int_type(*gptr()) : traits_type::eof();
}

}  // namespace clwitness
