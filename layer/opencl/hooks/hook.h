#pragma once

#include <array>
#include <utility>

#include "layer/opencl/hooks/call.h"
#include "layer/opencl/hooks/enqueue_layout.h"
#include "layer/opencl/repair/stage.h"

namespace clwitness::layer {

// An OpenCL function that the layer intercepts.
struct HookedFunction {
  const char* name;
  // The dispatch slot; absent for a function that programs get by extension lookup.
  std::optional<std::uint16_t> slot;
  EnqueueLayout layout;
  // A C function pointer carries no data, so each route has an entry point of its own.
  std::span<Route, kMaxDrivers> routes;
  void* (*entry_point)(std::size_t route);
};

// `Body` is called as `Body{}(call, real, arguments...)`.
template <typename Body, typename Result, typename... Arguments>
struct Interceptor {
  [[gnu::noinline]] static Result run(Arguments... arguments, const Route& route) {
    if (route.stage != nullptr) [[unlikely]] {
      return repair::run_staged<Interceptor, Result, Arguments...>(arguments..., route);
    }
    const auto real = reinterpret_cast<Result(CL_API_CALL*)(Arguments...)>(route.real);
    ThreadState* thread = this_thread();
    if (thread == nullptr || thread->own_query) return real(arguments...);
    Call call(route, *thread);
    Result result;
    if (call.begin()) {
      call.enter_body();
      result = Body{}(call, real, arguments...);
      call.leave_body();
    } else {
      result = real(arguments...);
    }
    call.end();
    return result;
  }
};

// The entry points of the one function that `kKey` stands for.
template <int kKey, typename Body, typename Signature>
class Hook;

template <int kKey, typename Body, typename Result, typename... Arguments>
class Hook<kKey, Body, Result(CL_API_CALL*)(Arguments...)> {
 public:
  static inline std::array<Route, kMaxDrivers> routes;

  static void* entry_point(std::size_t route) {
    static constexpr auto kEntries = entries(std::make_index_sequence<kMaxDrivers>());
    return reinterpret_cast<void*>(kEntries[route]);
  }

 private:
  template <std::size_t kRoute>
  static Result CL_API_CALL entry(Arguments... arguments) {
    return Interceptor<Body, Result, Arguments...>::run(arguments..., routes[kRoute]);
  }

  template <std::size_t... kRoutes>
  static constexpr auto entries(std::index_sequence<kRoutes...>) {
    return std::array{&entry<kRoutes>...};
  }
};

// The one list of what is hooked. A function's number in the trace is its index plus one.
std::span<const HookedFunction> hooked_functions();

// What a lookup of `name` should give the program in place of the driver's `real`.
void* wrap_extension(const Driver& driver, const char* name, void* real);

}  // namespace clwitness::layer
