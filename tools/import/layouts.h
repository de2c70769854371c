#pragma once

#include <optional>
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
  std::string_view name;
  // What only this layout has: a pattern for a line, whose holes are named after columns, or the
  // titles that a table's header must all hold.
  std::string_view line;
  std::string_view titles;
  std::string_view columns;  // of such a table, as title=column
  // The tool moved the counters onto the host's clock, and rounded them to so many nanoseconds.
  bool converted = false;
  std::uint64_t rounding = 0;
  bool numbered = false;    // a name ends in the number of its call: "GEMM<3>"
  bool may_be_cut = false;  // some builds of the tool print only the low 32 bits
  // Why such a file cannot be checked, if so, and what to do instead.
  std::string_view refusal;
};

// In the order in which they are tried.
std::span<const Layout> layouts();
TableError refusal_of(const Layout& layout);

// What a reader learnt besides the rows.
struct Provenance {
  const Layout* layout = nullptr;  // null for a table with our own titles
  bool order_unknown = true;
  bool exported = false;           // by `clwitness export`
  std::vector<std::string> notes;  // on what was skipped, or had to be assumed
};

// Each reader starts from the first line, and gives nothing when the lines show no sign of its
// syntax.

// JSON in Chrome's trace format, whose one line may be endless.
bool opens_as_chrome_log(std::string text);
std::optional<Provenance> read_chrome_log(LineReader& lines, const RowConsumer& consume);

// One line a command, among lines of other output.
std::optional<Provenance> read_line_log(LineReader& lines, const RowConsumer& consume);

// A label before each counter: "Start : 1930", one or several a line, among other output.
std::optional<Provenance> read_labelled_log(LineReader& lines, const RowConsumer& consume);

}  // namespace clwitness
