#include "tools/import/line_reader.h"

#include <algorithm>
#include <utility>

#include "tools/import/row.h"

namespace clwitness {

bool LineReader::next(std::string& line) {
  line.clear();
  if (!fill()) return false;
  ++number_;
  line_end_.clear();
  while (line_end_.empty() && fill()) {
    const auto begin = text_.begin() + static_cast<std::ptrdiff_t>(position_);
    const auto end =
        std::find_if(begin, text_.end(), [](char c) { return c == '\n' || c == '\r'; });
    line.append(begin, end);
    if (line.size() > kMaxRowBytes) throw TableError(number_, "it is too long for a table's row");
    position_ = end - text_.begin();
    if (end != text_.end()) line_end_ = text_[position_++];
  }
  if (line_end_ == "\r" && fill() && text_[position_] == '\n') line_end_ += text_[position_++];
  return true;
}

std::string_view LineReader::next_block() {
  if (!fill()) return {};
  return std::string_view(text_).substr(std::exchange(position_, text_.size()));
}

bool LineReader::fill() {
  if (position_ < text_.size()) return true;
  if (!keeping_) {
    text_.clear();
    position_ = 0;
  }
  return reader_.read_into(text_);
}

}  // namespace clwitness
