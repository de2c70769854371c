#include "layer/os/library.h"

#include <system_error>

#include "layer/os/call_stack.h"
#include "layer/os/windows/text.h"

// After windows.h.
#include <psapi.h>

namespace clwitness::layer::os {
namespace {

HMODULE module_at(const void* address, DWORD hold = GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | hold, static_cast<LPCWSTR>(address),
                     &module);
  return module;
}

// Drivers keep pointers to the hooks, so the library must never be unloaded.
[[maybe_unused]] const HMODULE kPinned = module_at(&kPinned, GET_MODULE_HANDLE_EX_FLAG_PIN);

std::string module_path(HMODULE module) {
  return text_from(
      [&](wchar_t* path, DWORD size) { return GetModuleFileNameW(module, path, size); });
}

std::vector<HMODULE> loaded_modules() {
  std::vector<HMODULE> modules;
  for (DWORD bytes = sizeof(HMODULE); bytes != modules.size() * sizeof(HMODULE);) {
    modules.resize(bytes / sizeof(HMODULE));
    if (K32EnumProcessModules(GetCurrentProcess(), modules.data(), bytes, &bytes) == 0) return {};
  }
  return modules;
}

}  // namespace

Library open_library(const std::string& name, Binding /*binding*/) {
  return LoadLibraryW(wide(name).c_str());
}

Library find_loaded_library(const std::string& name) {
  return GetModuleHandleW(wide(name).c_str());
}

void close_library(Library library) { FreeLibrary(static_cast<HMODULE>(library)); }

std::string take_library_error() {
  const int error = static_cast<int>(GetLastError());
  SetLastError(0);
  return error != 0 ? std::system_category().message(error) : "";
}

void* find_symbol(Library library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

void* find_global_symbol(const char* name) {
  for (const HMODULE module : loaded_modules()) {
    if (void* symbol = find_symbol(module, name)) return symbol;
  }
  return nullptr;
}

std::string library_path(const void* address) {
  const HMODULE module = address != nullptr ? module_at(address) : nullptr;
  return module != nullptr ? module_path(module) : "";
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  for (const HMODULE module : loaded_modules()) paths.push_back(module_path(module));
  return paths;
}

CodePlace describe_code(std::uintptr_t address) {
  const HMODULE module = module_at(reinterpret_cast<void*>(address));
  if (module == nullptr) return {};
  return {module_path(module), address - reinterpret_cast<std::uintptr_t>(module)};
}

}  // namespace clwitness::layer::os
