#include "tools/launch/installation.h"

#include <fmt/core.h>

#include "tools/base/error.h"
#include "tools/os/system.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

// A build tree has no clwitness subdirectory.
fs::path find_installed(const fs::path& name) {
  const fs::path libraries = os::own_executable().parent_path().parent_path() / "lib";
  for (const fs::path& directory : {libraries / "clwitness", libraries}) {
    if (fs::exists(directory / name)) return directory / name;
  }
  throw InputError(fmt::format("{} is in neither {} nor its clwitness subdirectory", name.string(),
                               libraries.string()));
}

}  // namespace

fs::path find_layer_library() { return find_installed(CLWITNESS_LAYER_FILE); }

fs::path find_replacement_library() {
  return find_installed(fs::path("replacement") / CLWITNESS_REPLACEMENT_FILE);
}

bool is_layer_library(std::string_view entry) {
  return fs::path(entry).filename() == CLWITNESS_LAYER_FILE;
}

}  // namespace clwitness
