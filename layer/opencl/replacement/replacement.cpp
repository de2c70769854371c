// A library that takes the place of libOpenCL.so or OpenCL.dll. It calls the real library's
// exported functions, so it needs neither a loader nor dispatch tables.

#include <algorithm>
#include <atomic>
#include <new>
#include <string_view>

#include "layer/core/log.h"
#include "layer/opencl/forwarding.h"
#include "layer/opencl/hooks/hook_table.h"
#include "layer/os/environment.h"
#include "layer/os/export.h"
#include "layer/os/process.h"
#include "layer/os/replacing.h"

namespace clwitness::layer {
namespace {

cl_int(CL_API_CALL* real_suggestion)(cl_command_queue, cl_kernel, cl_uint, const std::size_t*,
                                     const std::size_t*, std::size_t*) = nullptr;

bool is_forwarded(std::string_view name) {
#define CLWITNESS_NAME(name, arity) #name,
  static constexpr std::string_view kNames[] = {CLWITNESS_DISPATCH_FUNCTIONS(CLWITNESS_NAME)
                                                    CLWITNESS_NEWEST_FUNCTION};
#undef CLWITNESS_NAME
  return std::ranges::count(kNames, name) != 0;
}

std::vector<std::string> places_of_real_library() {
  const std::string chosen = os::environment_text("CLWITNESS_REAL_LIBRARY");
  if (!chosen.empty()) return {chosen};
  std::string renamed = os::own_library_path();
  renamed.insert(renamed.find_last_of("/\\") + 1, "real_");
  std::vector<std::string> places = os::system_opencl_libraries();
  places.insert(places.begin(), renamed);
  return places;
}

os::Library open_real_library(bool linked) {
  std::string first_error;
  for (const std::string& place : places_of_real_library()) {
    const os::Library library = os::open_replaced_library(place, linked);
    const void* function =
        library != nullptr ? os::find_symbol(library, "clGetPlatformIDs") : nullptr;
    const std::string error = os::take_library_error();
    if (function != nullptr && !os::names_own_library(place)) return library;
    if (first_error.empty()) first_error = error.empty() ? place + " is this library" : error;
  }
  log_warning("there is no OpenCL library to call; name it in CLWITNESS_REAL_LIBRARY ({})",
              first_error);
  return nullptr;
}

cl_int CL_API_CALL list_no_platform(cl_uint /*capacity*/, cl_platform_id* /*out*/, cl_uint* count) {
  if (count != nullptr) *count = 0;
  return CL_PLATFORM_NOT_FOUND_KHR;
}

std::atomic<bool> loading = false;

cl_icd_dispatch load_real_functions() noexcept try {
  loading = true;
  const os::ErrnoKeeper errno_keeper;
  // A program that is linked to the library may use functions that only the real one has.
  const bool linked =
      os::library_path(os::find_global_symbol("clGetPlatformIDs")) == os::own_library_path();
  // The real library's initialisers may call its functions too, and those are not known yet.
  os::choose_exports([](const char* name) { return !is_forwarded(name); });
  const os::Library library = open_real_library(linked);
  // Programs learn what a library has by asking for it.
  os::choose_exports([&](const char* name) {
    return !is_forwarded(name) || library == nullptr || os::find_symbol(library, name) != nullptr;
  });
  if (library == nullptr) return {.clGetPlatformIDs = list_no_platform};

  cl_icd_dispatch real{};
#define CLWITNESS_LOAD(name, arity) os::find_symbol(library, #name, real.name);
  CLWITNESS_DISPATCH_FUNCTIONS(CLWITNESS_LOAD)
#undef CLWITNESS_LOAD
  os::find_symbol(library, CLWITNESS_NEWEST_FUNCTION, real_suggestion);

  // A driver that calls its own exported functions must not come back here.
  os::redirect_imports(reinterpret_cast<const void*>(real.clGetPlatformIDs), [&](const char* name) {
    return is_forwarded(name) ? os::find_symbol(library, name) : nullptr;
  });
  os::take_library_error();
  return real;
} catch (const std::bad_alloc&) {
  return {};
}

const cl_icd_dispatch& real_functions() {
  static const cl_icd_dispatch functions = load_real_functions();
  return functions;
}

// Before the program can ask for a function. When another library's initialiser has called first,
// this one runs from inside that call.
[[maybe_unused]] const bool kLoadedEarly =
    !loading && os::may_open_libraries_at_load() && (real_functions(), true);

const cl_icd_dispatch& replacement_table() {
  static const cl_icd_dispatch table = with_hooks(real_functions(), Source::kReplacement);
  return table;
}

}  // namespace
}  // namespace clwitness::layer

#define CLWITNESS_EXPORT_FORWARDER(name, arity) \
  CLWITNESS_EXPORT CLWITNESS_FORWARDER(name, name, arity, clwitness::layer::replacement_table())
CLWITNESS_DISPATCH_FUNCTIONS(CLWITNESS_EXPORT_FORWARDER)

CLWITNESS_EXPORT cl_int CL_API_CALL clGetKernelSuggestedLocalWorkSize(
    cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
    const std::size_t* global_size, std::size_t* local_size) {
  using namespace clwitness::layer;
  real_functions();
  return or_refusal(real_suggestion)(queue, kernel, dimensions, offset, global_size, local_size);
}
