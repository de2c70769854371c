#pragma once

#include <string>
#include <string_view>

// Names of C++ kernels and functions, for a reader.
namespace clwitness {

// The C++ name behind a mangled one. Any other name is returned as it is.
std::string demangled(std::string_view name);

// Demangled, and at most 60 bytes long. Parameters go first, then namespaces, then template
// arguments. Different names can have the same short name.
std::string short_name(std::string_view name);

}  // namespace clwitness
