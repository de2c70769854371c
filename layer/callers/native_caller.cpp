#include <algorithm>
#include <array>
#include <new>
#include <optional>
#include <unordered_map>

#include "layer/callers/callers.h"
#include "layer/os/call_stack.h"
#include "layer/os/library.h"
#include "layer/os/lock.h"

namespace clwitness::layer {
namespace {

// How the file names of loaders, runtimes and the system's libraries begin, without "lib".
constexpr std::array<std::string_view, 13> kRuntimeModules = {
    "OpenCL.", "OpenCL-",    "sycl.", "sycl-preview.", "sycl8.",   "sycl9.", "ur_loader.",
    "xptifw.", "ur_adapter", "c.so",  "stdc++.",       "pthread.", "ffi."};
// Bindings are mostly headers, so their code lies in the program's own file.
constexpr std::array<std::string_view, 4> kBindingNamespaces = {"2cl", "4sycl", "5boost7compute",
                                                                "St"};
constexpr std::array<std::string_view, 6> kBindingHeaders = {"/CL/cl.hpp",      "/CL/cl2.hpp",
                                                             "/CL/opencl.hpp",  "/include/sycl/",
                                                             "/boost/compute/", "/include/c++/"};

bool is_runtime_module(std::string_view path) {
  static const auto& own = *new std::string(os::library_path(&kRuntimeModules));
  std::string_view name = os::file_name(path);
  if (name.starts_with("lib")) name.remove_prefix(3);
  return path == own || std::ranges::any_of(kRuntimeModules, [&](std::string_view start) {
           return name.starts_with(start);
         });
}

bool is_binding(const os::SourceLine& line) {
  // A mangled name opens with its outermost namespace, after marks for nesting and qualifiers.
  std::string_view scope = line.function;
  const bool mangled = scope.starts_with("_Z");
  scope.remove_prefix(std::min(scope.find_first_not_of("_ZNK"), scope.size()));
  const auto in_namespace = [&](std::string_view name) { return scope.starts_with(name); };
  const auto in_header = [&](std::string_view path) {
    return line.file.find(path) != std::string::npos;
  };
  return (mangled && std::ranges::any_of(kBindingNamespaces, in_namespace)) ||
         std::ranges::any_of(kBindingHeaders, in_header);
}

std::optional<CallSite> describe_caller(std::uintptr_t address) {
  // Before the lines, so that a program without a caller of its own reads no debug information.
  if (is_runtime_module(os::library_path(reinterpret_cast<void*>(address)))) return std::nullopt;
  const os::CodePlace place = os::describe_code(address);
  if (place.module.empty()) return std::nullopt;
  CallSite site{.module = place.module, .address = place.address_in_module};
  if (place.lines.empty()) return site;
  const auto own = std::ranges::find_if_not(place.lines, is_binding);
  if (own == place.lines.end()) return std::nullopt;
  site.function = own->function;
  site.file = own->file;
  site.line = own->line;
  return site;
}

// It has an entry for each call instruction that led to an enqueue, so the code's size bounds it.
const std::optional<CallSite>& caller_at(std::uintptr_t address) {
  static Lock lock;
  static auto& sites = *new std::unordered_map<std::uintptr_t, std::optional<CallSite>>;
  {
    const Locked locked(lock);
    if (const auto known = sites.find(address); known != sites.end()) return known->second;
  }
  std::optional<CallSite> described = describe_caller(address);
  const Locked locked(lock);
  return sites.emplace(address, std::move(described)).first->second;
}

}  // namespace

const CallSite* find_native_caller() {
  const CallSite* caller = nullptr;
  os::walk_call_stack([&](std::uintptr_t address) {
    try {
      if (const std::optional<CallSite>& site = caller_at(address)) caller = &*site;
      return caller == nullptr;
    } catch (const std::bad_alloc&) {
      return false;
    }
  });
  return caller;
}

}  // namespace clwitness::layer
