#include "layer/os/replacing.h"

#include "layer/os/windows/text.h"

namespace clwitness::layer::os {

std::vector<std::string> system_opencl_libraries() {
  return {text_from(GetSystemDirectoryW) + "\\OpenCL.dll"};
}

Library open_replaced_library(const std::string& name, bool /*shared*/) {
  return open_library(name);
}

bool may_open_libraries_at_load() { return false; }

void choose_exports(const std::function<bool(const char* name)>& /*is_offered*/) {}

void redirect_imports(const void* /*address*/,
                      const std::function<void*(const char* name)>& /*target*/) {}

}  // namespace clwitness::layer::os
