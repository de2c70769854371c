#include <fmt/core.h>

#include "tools/base/error.h"
#include "tools/launch/attach.h"
#include "tools/os/program.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

// A name that would have led elsewhere, or nowhere, must still do so. So each name has a directory,
// and other runs can share it.
fs::path directory_offering(const fs::path& replacement, const std::string& name,
                            const fs::path& output) {
  fs::path directory = output / ".replacement" / name;
  fs::create_directories(directory);
  std::error_code ignored;
  if (fs::read_symlink(directory / name, ignored) != replacement) {
    const fs::path link = directory / std::to_string(os::process_id());
    fs::create_symlink(replacement, link);
    fs::rename(link, directory / name);
  }
  return directory;
}

bool would_load(const std::string& program, const fs::path& library,
                const os::EnvironmentChanges& changes) {
  const auto is_it = [&](const os::LinkedLibrary& linked) {
    std::error_code ignored;
    return fs::equivalent(linked.file, library, ignored);
  };
  return std::ranges::any_of(os::linked_libraries(os::find_program(program).value_or(""), changes),
                             is_it);
}

void replace_on_linux(const OpenclLibrary& real, const std::string& program,
                      const fs::path& replacement, const fs::path& output,
                      os::EnvironmentChanges& changes) {
  for (const std::string& name : real.names) {
    os::prefer_library_directory(directory_offering(replacement, name, output), changes);
  }
  // The program names the library's directory itself, or links it under another name.
  if (real.linked && !would_load(program, replacement, changes)) {
    if (replacement.string().find(' ') != std::string::npos) {
      throw InputError("LD_PRELOAD cannot hold a path with a space: " + replacement.string());
    }
    os::prepend_to_list("LD_PRELOAD", replacement.string(), changes);
  }
}

}  // namespace

void replace_library(const std::optional<OpenclLibrary>& real, const std::string& program,
                     const fs::path& output, os::EnvironmentChanges& changes) {
  if (os::kSystem == os::System::kMacos) {
    return os::prepend_to_list("DYLD_INSERT_LIBRARIES", find_layer_library().string(), changes);
  }
  if (!real) {
    throw InputError(fmt::format("there is no {} to replace; name the vendor's library in {}",
                                 usual_opencl_names().back(), kRealLibraryVariable));
  }
  if (real->is_replacement) {
    changes["CLWITNESS_LIBRARY"] = real->file.string();
    return;
  }
  const fs::path replacement = find_replacement_library();
  changes["CLWITNESS_LIBRARY"] = replacement.string();
  changes[kRealLibraryVariable] = real->file.string();
  if (os::kSystem == os::System::kWindows) {
    os::prefer_library_directory(replacement.parent_path(), changes);
  } else {
    replace_on_linux(*real, program, replacement, output, changes);
  }
}

}  // namespace clwitness
