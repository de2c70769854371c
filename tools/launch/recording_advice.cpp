#include <fmt/core.h>

#include "tools/launch/advice.h"
#include "tools/launch/installation.h"
#include "tools/launch/loader_lists.h"
#include "tools/os/program.h"

namespace clwitness {
namespace {

// The settings that go before the program's name.
std::vector<std::string> linux_settings(const OpenclLibrary& library) {
  if (library.is_replacement) return {""};
  if (library.chosen || !library.facts.is_loader()) {
    return {fmt::format("{}={} LD_LIBRARY_PATH={}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}} ",
                        kRealLibraryVariable, os::shell_word(library.file.string()),
                        os::shell_word(find_replacement_library().parent_path().string()))};
  }
  const std::string layer = os::shell_word(find_layer_library().string());
  std::vector<std::string> settings;
  if (library.facts.reads_layers) {
    const bool has_others = !os::list_in_variable("OPENCL_LAYERS").empty();
    settings.push_back(
        fmt::format("OPENCL_LAYERS={}{} ", has_others ? "$OPENCL_LAYERS:" : "", layer));
  }
  if (library.facts.reads_filenames) {
    settings.push_back(
        fmt::format("OCL_ICD_FILENAMES={}${{OCL_ICD_FILENAMES:+:$OCL_ICD_FILENAMES}} ", layer));
  }
  return settings;
}

std::vector<std::string> settings_for(const OpenclLibrary& library) {
  if (os::kSystem == os::System::kLinux) return linux_settings(library);
  if (os::kSystem == os::System::kWindows) {
    if (!library.facts.reads_layers || os::is_elevated()) return {};
    return {
        fmt::format(R"(set "OPENCL_LAYERS={}" && )", os::path_for_loader(find_layer_library()))};
  }
  return {fmt::format("DYLD_INSERT_LIBRARIES={} ", os::shell_word(find_layer_library().string()))};
}

}  // namespace

std::vector<Obstacle> obstacles_to_recording(const std::optional<OpenclLibrary>& library,
                                             const std::string& program) {
  std::vector<Obstacle> obstacles;
  if (!program.empty()) {
    const std::string bar = bar_to_recording(library, program);
    if (!bar.empty()) obstacles.push_back({bar + "."});
  } else if (os::kSystem == os::System::kMacos) {
    obstacles.push_back(
        {"macOS does not insert the library into a program under System Integrity Protection, such "
         "as /bin/sh or /usr/bin/python3, or into one that uses the hardened runtime. To check "
         "one:",
         "clwitness doctor PROGRAM"});
  }
  if (os::is_elevated() && !(library && can_attach_as_layer(library->facts))) {
    obstacles.push_back(
        {"This prompt is elevated (run as administrator), so loaders ignore OPENCL_LAYERS and "
         "OCL_ICD_FILENAMES. `clwitness run` replaces OpenCL.dll instead. That misses a program "
         "that brings its own loader, as PyOpenCL does. Use an ordinary prompt, or register the "
         "layer, which then records every program until you delete the value:",
         fmt::format(R"(reg add HKLM\{} /v {} /t REG_DWORD /d 1000)", kLayersRegistryKey,
                     os::shell_word(os::path_for_loader(find_layer_library())))});
  }
  return obstacles;
}

std::vector<std::string> recording_recipes(const std::optional<OpenclLibrary>& library,
                                           const std::string& program) {
  const std::string command = program.empty() ? "PROGRAM" : os::shell_word(program);
  std::vector<std::string> recipes{"clwitness run -- " + command};
  if (!library) return recipes;
  for (const std::string& setting : settings_for(*library)) recipes.push_back(setting + command);
  return recipes;
}

}  // namespace clwitness
