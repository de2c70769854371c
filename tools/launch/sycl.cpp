#include "tools/launch/sycl.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <vector>

#include "tools/base/error.h"
#include "tools/launch/attach.h"
#include "tools/os/program.h"
#include "tools/os/system.h"

namespace clwitness {
namespace {

// The variable's list with commas, ending in `last` and holding no other file of that name.
std::string list_ending_in(const std::filesystem::path& last, const std::string& variable) {
  std::vector<std::string> entries;
  std::istringstream list(os::environment_value(variable).value_or(""));
  for (std::string entry; std::getline(list, entry, ',');) {
    const bool ours = std::filesystem::path(entry).filename() == last.filename();
    if (!entry.empty() && !ours) entries.push_back(entry);
  }
  entries.push_back(last.string());
  return fmt::format("{}", fmt::join(entries, ","));
}

// libsycl.so.8, libsycl-preview.so.8, sycl8.dll
bool is_sycl_runtime(const os::LinkedLibrary& library) {
  return library.name.starts_with("libsycl") ||
         (library.name.starts_with("sycl") && library.name.ends_with(".dll"));
}

}  // namespace

bool links_sycl_runtime(const std::string& program) {
  const auto file = program.empty() ? std::nullopt : os::find_program(program);
  return file && std::ranges::any_of(os::linked_libraries(*file), is_sycl_runtime);
}

os::EnvironmentChanges sycl_environment() {
  const std::filesystem::path library = find_layer_library();
  if (library.string().find(',') != std::string::npos) {
    throw InputError(
        fmt::format("a SYCL subscriber's path cannot hold a comma: {}", library.string()));
  }
  // The runtime opens the dispatcher itself, and looks in its own directory. So a bare name finds
  // the right release in every process, even one that loads SYCL later, as Python does.
  std::string dispatcher = os::environment_value("XPTI_FRAMEWORK_DISPATCHER").value_or("");
  if (dispatcher.empty()) {
    dispatcher = os::kSystem == os::System::kWindows ? "xptifw.dll" : "libxptifw.so";
  }
  return {{"XPTI_TRACE_ENABLE", "1"},
          {"XPTI_FRAMEWORK_DISPATCHER", dispatcher},
          {"XPTI_SUBSCRIBERS", list_ending_in(library, "XPTI_SUBSCRIBERS")},
          {"UR_ENABLE_LAYERS", list_ending_in("UR_LAYER_TRACING", "UR_ENABLE_LAYERS")}};
}

}  // namespace clwitness
