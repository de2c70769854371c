#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/os/environment.h"

// Other programs: where they are, and what they will load.
namespace clwitness::os {

// The real file that a shell would run for `name`. An empty name has none.
std::optional<std::filesystem::path> find_program(const std::string& name);

struct LinkedLibrary {
  std::string name;            // as the program asks for it
  std::filesystem::path file;  // empty when it is not found
};

// What the program would load at its start after `changes`. Does not run it. A script has none, and
// on macOS none are known.
std::vector<LinkedLibrary> linked_libraries(const std::filesystem::path& program,
                                            const EnvironmentChanges& changes = {});

// Why the system keeps this program from loading a library that its environment names, as a clause
// that follows the program's name. Empty when nothing does.
std::string bar_to_attaching(const std::filesystem::path& program);

// Puts `directory` first where programs that are started with `changes` look for libraries. On
// macOS nothing needs that.
void prefer_library_directory(const std::filesystem::path& directory, EnvironmentChanges& changes);

// The path as a library can pass it to the system without knowing about Unicode.
std::string path_for_loader(const std::filesystem::path& path);

// Whether Windows runs this process as administrator. Loaders then ignore their variables.
bool is_elevated();

// The names of the values under this key of HKEY_LOCAL_MACHINE. Only Windows has any.
std::vector<std::string> registry_values(const std::string& key);

// `text` as one word of a shell command, quoted only if it has to be.
std::string shell_word(const std::string& text);

}  // namespace clwitness::os
