#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The shared libraries of the host process.
namespace clwitness::layer::os {

// Null for none.
using Library = void*;

// When a library's own imports are looked up. Windows always does it at once.
enum class Binding : std::uint8_t { kLazy, kNow };

Library open_library(const std::string& name, Binding binding = Binding::kLazy);
// What open_library would give, if that is loaded already. Needs no close_library.
Library find_loaded_library(const std::string& name);
void close_library(Library library);

// Why this thread's last call for a library or a symbol failed. Asking clears it.
std::string take_library_error();

void* find_symbol(Library library, const char* name);
// Sets `function` to it, and returns whether there is one.
template <typename Function>
bool find_symbol(Library library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(find_symbol(library, name));
  return function != nullptr;
}
// In the program, or in any library that shares its symbols with the program.
void* find_global_symbol(const char* name);

// The path of the program or library that holds `address`, as it was loaded; or nothing.
std::string library_path(const void* address);

std::string own_library_path();

// Whether open_library would give this very library for `name`.
bool names_own_library(const std::string& name);

// Their paths, in the order of loading.
std::vector<std::string> loaded_libraries();

std::string_view file_name(std::string_view path);

// The file name of the first loaded library whose name begins with `prefix`, or nothing. A leading
// "lib" counts in neither.
std::string loaded_library(std::string_view prefix);

}  // namespace clwitness::layer::os
