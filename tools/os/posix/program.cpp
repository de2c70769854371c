#include "tools/os/program.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "tools/os/posix/posix.h"

namespace clwitness::os {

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

std::string bar_by_identity(const std::filesystem::path& program) {
  struct stat status {};
  const bool changes_identity = stat(program.c_str(), &status) == 0 &&
                                (((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
                                 ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()));
  return changes_identity ? "is set-user-ID or set-group-ID, so it loads no library that its "
                            "environment names"
                          : "";
}

void prefer_library_directory(const std::filesystem::path& directory, EnvironmentChanges& changes) {
  prepend_to_list("LD_LIBRARY_PATH", directory, changes);
}

std::string path_for_loader(const std::filesystem::path& path) { return path; }

bool is_elevated() { return false; }

std::vector<std::string> registry_values(const std::string& /*key*/) { return {}; }

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("+,-./:=@_").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

}  // namespace clwitness::os
