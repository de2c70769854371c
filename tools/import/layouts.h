#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/import/line_reader.h"
#include "tools/import/row.h"

namespace clwitness {

// How one tool writes its timings. None of them says which commands ran in order, one after the
// other, nor gives host times that could test the counters.
struct Layout {
  enum class Syntax : std::uint8_t {
    kLines,      // `pattern` fits the line of a command; its holes are named after columns
    kColumns,    // `pattern` lists the titles of a table as title=column
    kChrome,     // Chrome's JSON, with each queue as a thread
    kLabels,     // numbers behind labels such as "Start:"
    kDurations,  // `pattern` fits a line of a file that has no counters to check
  };

  std::string_view name;
  Syntax syntax;
  std::string_view pattern;
  // The tool moved the counters onto the host's clock, and rounded them to so many nanoseconds.
  bool converted = false;
  std::uint64_t rounding = 0;
  // For kDurations: how to make the tool write counters.
  std::string_view advice;
};

// In the order in which they are tried.
std::span<const Layout> layouts();

// Reads the rows of a log, whose layout is none of kColumns and kDurations. Returns notes on what
// it skipped.
std::vector<std::string> read_log(const Layout& layout, LineReader& lines,
                                  const RowConsumer& consume);

// The layout that the opening of the text has, if any, kColumns aside. Leaves `lines` rewound.
const Layout* recognise_log(LineReader& lines);

}  // namespace clwitness
