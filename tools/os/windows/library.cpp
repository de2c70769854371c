#include "tools/os/library.h"

#include "tools/os/windows/text.h"

namespace clwitness::os {

Library::Library(const std::string& name) : handle_(LoadLibraryA(name.c_str())) {
  if (handle_ == nullptr) throw Error(name + ": " + last_error_text());
}

void* Library::symbol(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

std::filesystem::path library_at(const void* address) {
  HMODULE module = nullptr;
  if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, static_cast<LPCWSTR>(address),
                         &module) == 0) {
    return {};
  }
  std::wstring path(UNICODE_STRING_MAX_CHARS, L'\0');
  path.resize(GetModuleFileNameW(module, path.data(), path.size()));
  return path;
}

}  // namespace clwitness::os
