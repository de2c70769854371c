#pragma once

#include <CL/cl.h>

#include <string>

#include "layer/core/grow_only_list.h"

// A loader sends clGetExtensionFunctionAddress to the driver whose suffix ends the name. Where the
// shim stands in for drivers, it has to do the same.
namespace clwitness::layer {

using FunctionLookup = decltype(&clGetExtensionFunctionAddress);

struct SuffixLookup {
  std::string suffix;
  FunctionLookup lookup;
};

inline GrowOnlyList<SuffixLookup> suffix_lookups;

// The first lookup added for the suffix of `name`, or null.
inline FunctionLookup suffix_lookup_for(std::string_view name) {
  FunctionLookup first = nullptr;
  suffix_lookups.for_each([&](const SuffixLookup& entry) {
    if (name.ends_with(entry.suffix)) first = entry.lookup;
  });
  return first;
}

}  // namespace clwitness::layer
