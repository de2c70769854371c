#include "tools/import/line_reader.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string_view>
#include <utility>

#include "tools/import/row.h"

namespace clwitness {
namespace {

// Even, so that no UTF-16 unit is split.
constexpr std::size_t kTextBlockBytes = 64 * 1024;

void append_utf8(std::string& text, char32_t point) {
  constexpr unsigned kLead[] = {0x00, 0xc0, 0xe0, 0xf0};
  const int tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(kLead[tail] | point >> 6 * tail);
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> 6 * i & 0x3f));
}

}  // namespace

LineReader::LineReader(const std::filesystem::path& file)
    : stream_(file == "-" ? stdin : std::fopen(file.c_str(), "re"), std::fclose) {
  if (!stream_) throw TableError(std::strerror(errno));
}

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

bool LineReader::fill() {
  while (position_ == text_.size()) {
    text_.resize(kTextBlockBytes);
    text_.resize(std::fread(text_.data(), 1, text_.size(), stream_.get()));
    position_ = 0;
    if (std::ferror(stream_.get()) != 0) throw TableError(std::strerror(errno));
    if (text_.empty()) return false;
    if (!std::exchange(started_, true)) detect_encoding();
    if (encoding_ != Encoding::kUtf8) decode_utf16();
  }
  return true;
}

void LineReader::detect_encoding() {
  if (text_.starts_with("PK\x03\x04") || text_.starts_with("\xd0\xcf\x11\xe0")) {
    throw TableError("this is a workbook or an archive, not text; save the table as CSV");
  }
  const bool little_mark = text_.starts_with("\xff\xfe");
  const bool big_mark = text_.starts_with("\xfe\xff");
  if (little_mark || (text_.size() > 3 && text_[1] == 0 && text_[3] == 0)) {
    encoding_ = Encoding::kUtf16Little;
  } else if (big_mark || (text_.size() > 3 && text_[0] == 0 && text_[2] == 0)) {
    encoding_ = Encoding::kUtf16Big;
  }
  text_.erase(0, little_mark || big_mark ? 2 : text_.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

void LineReader::decode_utf16() {
  const std::string bytes = std::exchange(text_, {});
  const std::size_t high = encoding_ == Encoding::kUtf16Little ? 1 : 0;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const char32_t unit = (bytes[i + high] & 0xff) << 8 | (bytes[i + 1 - high] & 0xff);
    const char32_t before = std::exchange(high_surrogate_, 0);
    if ((unit & 0xfc00) == 0xd800) {
      high_surrogate_ = unit;
    } else if ((unit & 0xfc00) == 0xdc00 && before != 0) {
      append_utf8(text_, 0x10000 + ((before & 0x3ff) << 10 | (unit & 0x3ff)));
    } else {
      append_utf8(text_, unit);
    }
  }
}

}  // namespace clwitness
