#include "layer/os/library.h"

#include <link.h>

#include <new>

namespace clwitness::layer::os {

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  // The dynamic linker holds a lock meanwhile, so nothing may be thrown through it.
  const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
    try {
      if (library->dlpi_name != nullptr && *library->dlpi_name != '\0') {
        static_cast<std::vector<std::string>*>(data)->emplace_back(library->dlpi_name);
      }
      return 0;
    } catch (const std::bad_alloc&) {
      return 1;
    }
  };
  if (dl_iterate_phdr(add, &paths) != 0) throw std::bad_alloc();
  return paths;
}

}  // namespace clwitness::layer::os
