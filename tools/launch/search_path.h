#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace clwitness {

// The real file that a shell would run for `name`.
std::optional<std::filesystem::path> find_program(const std::string& name);

// `text` as one word of a shell command, quoted only if it has to be.
std::string shell_word(const std::string& text);

}  // namespace clwitness
