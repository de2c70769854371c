#include "layer/opencl/entry/list_variable.h"

#include <algorithm>
#include <string_view>

#include "layer/os/environment.h"
#include "layer/os/library.h"

namespace clwitness::layer {
namespace {

// The pieces between separators, less the empty ones.
std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

// A cut leaves the rest of the list behind a NUL in the initial environment, as pieces that lack
// the "=" of a variable.
Libraries entries_cut_from(const char* variable, const std::string& first_entry) {
  const auto pieces = split_at(os::initial_environment(), '\0');
  auto rest = std::ranges::find(pieces, std::string(variable) + "=" + first_entry);
  if (rest == pieces.end()) return {};
  Libraries entries;
  while (++rest != pieces.end() && rest->find('=') == std::string::npos) {
    // The loader cuts as it goes, so the last piece may still be a list.
    std::ranges::move(split_at(*rest, ':'), std::back_inserter(entries));
  }
  return entries;
}

}  // namespace

Libraries libraries_in_variable(const char* variable) {
  const auto value = os::environment_value(variable);
  if (!value) return {};
  Libraries libraries = split_at(*value, os::kListSeparator);
  const Libraries rest = entries_cut_from(variable, *value);
  libraries.insert(libraries.end(), rest.begin(), rest.end());
  return libraries;
}

void restore_cut_variable(const char* variable) {
  const std::string first = os::environment_text(variable);
  const Libraries rest = entries_cut_from(variable, first);
  if (rest.empty()) return;
  const auto second = os::names_own_library(first)
                          ? rest.begin()
                          : std::ranges::find_if(rest, os::names_own_library);
  if (second != rest.end()) os::publish_variable(variable, first + ":" + *second);
}

std::vector<std::string> other_layers() {
  // A layer may also come from a .lay file or from the registry.
  Libraries layers = os::loaded_libraries();
  std::erase_if(layers, [](const std::string& path) {
    const os::Library library = os::find_loaded_library(path);
    const void* entry = library != nullptr ? os::find_symbol(library, "clGetLayerInfo") : nullptr;
    return entry == nullptr || os::library_path(entry) != path;
  });
  std::ranges::move(libraries_in_variable("OPENCL_LAYERS"), std::back_inserter(layers));

  std::vector<std::string> names;
  for (const std::string& layer : layers) {
    const std::string name(os::file_name(layer));
    if (!os::names_own_library(layer) && std::ranges::count(names, name) == 0)
      names.push_back(name);
  }
  os::take_library_error();
  return names;
}

}  // namespace clwitness::layer
