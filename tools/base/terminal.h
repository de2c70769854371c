#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace clwitness {

enum class Style { kBold = 1, kDim = 2, kRed = 31, kGreen = 32, kYellow = 33, kCyan = 36 };

struct Palette {
  bool enabled = false;

  // Colour only on a terminal, and not under NO_COLOR or TERM=dumb.
  static Palette for_stream(std::FILE* stream);

  std::string operator()(Style style, std::string_view text) const;
};

// Lines up rows of cells. `alignment` has an 'l' or an 'r' for each column. Cells may be coloured.
std::string columns(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                    std::size_t indent);

}  // namespace clwitness
