#include "tools/import/inputs.h"

#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/import/import.h"
#include "tools/trace/input_file.h"
#include "tools/trace/trace_files.h"

namespace clwitness {

std::vector<std::filesystem::path> open_inputs(const std::vector<std::string>& arguments) {
  std::vector<std::filesystem::path> files = find_traces(arguments);
  for (const std::filesystem::path& file : files) {
    // A damaged trace is better explained by the trace's reader.
    if (file.extension() == ".clwt" || !std::filesystem::is_regular_file(file) || is_trace(file))
      continue;
    InputFile::substitute(file, [&](const std::filesystem::path& trace) {
      for (const std::string& note : import_table(file, trace, Vetting::kStrict).notes) {
        fmt::print(stderr, "{}: {}\n", printable(file.string()), printable(note));
      }
    });
  }
  return files;
}

}  // namespace clwitness
