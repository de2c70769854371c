#include "layer/os/library.h"

#include <dlfcn.h>

namespace clwitness::layer::os {

Library open_library(const std::string& name, Binding binding) {
  return dlopen(name.c_str(), RTLD_LOCAL | (binding == Binding::kNow ? RTLD_NOW : RTLD_LAZY));
}

Library find_loaded_library(const std::string& name) {
  const Library library = dlopen(name.c_str(), RTLD_LOCAL | RTLD_LAZY | RTLD_NOLOAD);
  if (library != nullptr) dlclose(library);
  return library;
}

void close_library(Library library) { dlclose(library); }

std::string take_library_error() {
  const char* error = dlerror();
  return error != nullptr ? error : "";
}

void* find_symbol(Library library, const char* name) { return dlsym(library, name); }

// RTLD_DEFAULT would also search this library and those that were opened with it.
void* find_global_symbol(const char* name) { return dlsym(dlopen(nullptr, RTLD_LAZY), name); }

std::string library_path(const void* address) {
  Dl_info library{};
  return dladdr(address, &library) != 0 && library.dli_fname != nullptr ? library.dli_fname : "";
}

}  // namespace clwitness::layer::os
