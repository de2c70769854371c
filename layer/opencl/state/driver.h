#pragma once

#include <CL/cl_icd.h>

#include <cstdint>
#include <cstdio>
#include <string>

#include "layer/core/fields.h"

namespace clwitness::layer {

inline constexpr std::size_t kMaxDrivers = 16;
inline constexpr std::uint32_t kLayerMark = 1U << 31;

// What lies behind one table of hooks: the rest of a loader's chain, or one driver under the shim.
struct Driver {
  cl_icd_dispatch next{};
  Source source = Source::kUnknown;
  // A bit of its own, and kLayerMark for a layer. See is_passing.
  std::uint32_t mark = 0;

  // Whether the layer may call a function that the program has not. A loader's own table is full
  // even where the driver's has a null, so there the table of the `object` is read too.
  template <typename Function>
  bool offers(Function cl_icd_dispatch::*function, const void* object) const {
    if (next.*function == nullptr) return false;
    return source != Source::kLayer ||
           (*static_cast<const cl_icd_dispatch* const*>(object))->*function != nullptr;
  }
};

// The answer to a clGet*Info query of fixed size; zero when it fails.
template <typename Value, typename Query, typename Handle>
Value query_value(Query query, Handle handle, cl_uint name) {
  Value value{};
  return query(handle, name, sizeof(Value), &value, nullptr) == CL_SUCCESS ? value : Value{};
}

template <typename Query, typename Handle>
std::string query_text(Query query, Handle handle, cl_uint name) {
  std::size_t size = 0;
  if (query(handle, name, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (query(handle, name, size, text.data(), nullptr) != CL_SUCCESS) return {};
  return text.substr(0, text.find('\0'));
}

// 12, from "OpenCL 1.2 ...".
inline int version_in(const std::string& text) {
  int major = 0;
  int minor = 0;
  return std::sscanf(text.c_str(), "OpenCL %3d.%1d", &major, &minor) == 2 ? 10 * major + minor : 10;
}

}  // namespace clwitness::layer
