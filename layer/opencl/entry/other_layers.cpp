#include "layer/opencl/entry/other_layers.h"

#include <algorithm>

#include "layer/opencl/entry/list_variable.h"
#include "layer/os/library.h"

namespace clwitness::layer {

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
