#include "tools/launch/search_path.h"

#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "tools/launch/environment.h"

namespace clwitness {

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const bool has_directory = name.find('/') != std::string::npos;
  for (const auto& directory :
       has_directory ? std::vector<std::string>{"."} : list_in_variable("PATH")) {
    std::error_code error;
    auto file = std::filesystem::canonical(std::filesystem::path(directory) / name, error);
    if (!error && is_regular_file(file, error) && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("+,-./:=@_").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

}  // namespace clwitness
