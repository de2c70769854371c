#include "tools/import/inputs.h"

#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/import/import.h"
#include "tools/trace/reader.h"
#include "tools/trace/trace_files.h"

namespace clwitness {

Table read_input(const std::filesystem::path& file, Progress* progress) {
  // A damaged trace is better explained by the trace's reader.
  if (file.extension() == ".clwt" || !std::filesystem::is_regular_file(file) || is_trace(file)) {
    return read_trace(file, progress);
  }
  const auto import = [&](const std::filesystem::path& trace) {
    for (const std::string& note : import_table(file, trace, Vetting::kStrict).notes) {
      fmt::print(stderr, "{}: {}\n", printable(file.string()), printable(note));
    }
  };
  return read_trace(file, InputFile::temporary(import), progress);
}

}  // namespace clwitness
