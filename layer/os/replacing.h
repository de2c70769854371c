#pragma once

#include <functional>
#include <string>
#include <vector>

#include "layer/os/library.h"

// What a library needs in order to take another's place. Not for macOS.
namespace clwitness::layer::os {

// Where the system keeps the library that is replaced, out of reach of a search by name.
std::vector<std::string> system_opencl_libraries();

// Like open_library. When `shared`, find_global_symbol and the program see its symbols too.
Library open_replaced_library(const std::string& name, bool shared);

// False on Windows, where a library's initialisers must not open another.
bool may_open_libraries_at_load();

// Decides anew which of this library's exports can be found by name. Windows keeps them all.
void choose_exports(const std::function<bool(const char* name)>& is_offered);

// In the library that holds `address`, points each use of an exported name at what `target` gives
// for it, unless that is null. On Windows a library's own names never lead elsewhere.
void redirect_imports(const void* address, const std::function<void*(const char* name)>& target);

}  // namespace clwitness::layer::os
