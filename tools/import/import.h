#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace clwitness {

struct ImportSummary {
  std::uint64_t commands = 0;
  std::size_t devices = 0;
  std::vector<std::string> notes;  // what was ignored or is missing
};

enum class Vetting : std::uint8_t {
  kStrict,  // refuse a table that seems rounded, re-sorted, or timed by a wrong host clock
  kAsIs,
};

// Streams a timing table, or a log of one of the layouts, into a trace. On an InputError, `trace`
// is left as it was.
ImportSummary import_table(const std::filesystem::path& table, const std::filesystem::path& trace,
                           Vetting vetting);

}  // namespace clwitness
