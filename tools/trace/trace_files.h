#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace clwitness {

// The files that TRACE arguments stand for, each once: a file itself, or a directory's *.clwt
// files, or else its tables, in name order. A missing path, or a directory without either, is an
// InputError.
std::vector<std::filesystem::path> find_traces(const std::vector<std::string>& arguments);

// Whether the file begins as a trace does.
bool is_trace(const std::filesystem::path& file);

std::uint64_t total_size(const std::vector<std::filesystem::path>& files);

// For an output that is no trace. `-o dir/*.clwt`, with the name forgotten, must not cost one.
void refuse_to_overwrite_trace(const std::filesystem::path& output);

}  // namespace clwitness
