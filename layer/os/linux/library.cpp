#include "layer/os/library.h"

#include <link.h>

namespace clwitness::layer::os {

std::string loaded_library(std::string_view prefix) {
  const auto replace_prefix_by_match = [](dl_phdr_info* library, std::size_t, void* data) {
    std::string_view& wanted = *static_cast<std::string_view*>(data);
    const std::string_view path = library->dlpi_name;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (!name.starts_with(wanted)) return 0;
    wanted = name;
    return 1;
  };
  return dl_iterate_phdr(replace_prefix_by_match, &prefix) != 0 ? std::string(prefix) : "";
}

}  // namespace clwitness::layer::os
