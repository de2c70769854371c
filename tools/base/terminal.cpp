#include "tools/base/terminal.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/os/environment.h"
#include "tools/os/files.h"

namespace clwitness {
namespace {

std::size_t visible_width(std::string_view cell) {
  std::size_t width = 0;
  bool in_colour_code = false;
  for (const char byte : cell) {
    if (byte == '\x1b' || in_colour_code) {
      in_colour_code = byte != 'm';
    } else if ((byte & 0xc0) != 0x80) {
      ++width;
    }
  }
  return width;
}

}  // namespace

Palette Palette::for_stream(std::FILE* stream) {
  return {os::is_terminal(stream) && os::environment_value("NO_COLOR").value_or("").empty() &&
          os::environment_value("TERM") != "dumb"};
}

std::string Palette::operator()(Style style, std::string_view text) const {
  if (!enabled) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text);
}

std::string columns(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                    std::size_t indent) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths.at(i) = std::max(widths.at(i), visible_width(row[i]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent, ' ');
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - visible_width(row[i]), ' ');
      line += (alignment[i] == 'r' ? padding + row[i] : row[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace clwitness
