#include "tools/os/library.h"

#include <dlfcn.h>

namespace clwitness::os {

// Global, as if the program were linked to it: some drivers take symbols from their loader.
Library::Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_GLOBAL)) {
  if (handle_ == nullptr) throw Error(dlerror());
}

void* Library::symbol(const char* name) const { return dlsym(handle_, name); }

std::filesystem::path library_at(const void* address) {
  Dl_info library{};
  return dladdr(address, &library) != 0 ? library.dli_fname : "";
}

}  // namespace clwitness::os
