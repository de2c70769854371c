#include "layer/os/library.h"

#include <dlfcn.h>
#include <mach-o/dyld.h>

#include "layer/os/call_stack.h"

namespace clwitness::layer::os {

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  for (std::uint32_t index = 0; index < _dyld_image_count(); ++index) {
    // Null when another thread has just unloaded one.
    if (const char* path = _dyld_get_image_name(index)) paths.emplace_back(path);
  }
  return paths;
}

CodePlace describe_code(std::uintptr_t address) {
  Dl_info symbol{};
  if (dladdr(reinterpret_cast<void*>(address), &symbol) == 0) return {};
  CodePlace place{symbol.dli_fname, address - reinterpret_cast<std::uintptr_t>(symbol.dli_fbase)};
  if (symbol.dli_sname != nullptr) place.lines = {{symbol.dli_sname}};
  return place;
}

}  // namespace clwitness::layer::os
