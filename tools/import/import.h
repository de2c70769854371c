#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "tools/base/output_file.h"
#include "tools/base/progress.h"
#include "tools/table/table.h"

namespace clwitness {

enum class Vetting : std::uint8_t {
  kStrict,  // refuse a table that seems rounded, re-sorted, or timed by a wrong host clock
  kAsIs,
};

struct Imported {
  Table table;
  std::vector<std::string> notes;  // what was ignored, is missing, or had to be assumed
};

// Reads a timing table, or a log of one of the layouts; "-" is standard input. `trace` gets its
// bytes as a trace, for the caller to commit.
Imported import_table(const std::filesystem::path& file, Vetting vetting,
                      OutputFile* trace = nullptr, Progress* progress = nullptr);

// Reads a trace, or imports a table or a log. What import has to say goes to standard error.
Table read_input(const std::filesystem::path& file, Progress* progress = nullptr);

}  // namespace clwitness
