#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace clwitness {

// As find_traces, but a table or a log among the arguments is imported, and from then on reads as
// its trace. What import has to say of it goes to standard error.
std::vector<std::filesystem::path> open_inputs(const std::vector<std::string>& arguments);

}  // namespace clwitness
