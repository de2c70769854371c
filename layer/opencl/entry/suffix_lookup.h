#pragma once

#include <CL/cl.h>

#include <string>

// A loader sends clGetExtensionFunctionAddress to the driver whose suffix ends the name. Where the
// shim stands in for drivers, it has to do the same.
namespace clwitness::layer {

using FunctionLookup = decltype(&clGetExtensionFunctionAddress);

void add_suffix_lookup(std::string suffix, FunctionLookup lookup);

// The first lookup added for the suffix of `name`, or null.
FunctionLookup suffix_lookup_for(const char* name);

}  // namespace clwitness::layer
