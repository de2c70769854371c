#pragma once

#include <filesystem>
#include <string_view>

// Our libraries, found from this program's own place. The absence of one is an InputError.
namespace clwitness {

// The layer, shim and interposer: libclwitness.so, libclwitness.dylib or clwitness.dll.
std::filesystem::path find_layer_library();

// The replacement for the OpenCL library: libOpenCL.so or OpenCL.dll.
std::filesystem::path find_replacement_library();

// Whether a list's entry names any copy of the first.
bool is_layer_library(std::string_view entry);

}  // namespace clwitness
