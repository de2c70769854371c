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

template <typename Real>
struct BodyOf;

template <typename Result, typename... Arguments>
struct BodyOf<Result(CL_API_CALL*)(Arguments...)> {
  using Type = Result(Call& call, Result(CL_API_CALL* real)(Arguments...), Arguments... arguments);
};

// The type of a function that takes the call, the driver's function, and its arguments.
template <typename Real>
using Body = typename BodyOf<Real>::Type;

// `Work` is called as `Work{}(call, real, arguments...)`.
template <typename Work, typename Result, typename... Arguments>
struct Interceptor {
  [[gnu::noinline]] static Result run(Arguments... arguments, const Route& route) {
    if (route.stage != nullptr) [[unlikely]] {
      return repair::run_staged<Interceptor, Result, Arguments...>(arguments..., route);
    }
    const auto real = reinterpret_cast<Result(CL_API_CALL*)(Arguments...)>(route.real);
    ThreadState* thread = this_thread();
    if (thread == nullptr || thread->own_query) return real(arguments...);
    return Call(route, *thread).run(Work{}, real, arguments...);
  }
};

// The entry points of the one function that `kKey` stands for.
template <int kKey, typename Work, typename Signature>
class Hook;

template <int kKey, typename Work, typename Result, typename... Arguments>
class Hook<kKey, Work, Result(CL_API_CALL*)(Arguments...)> {
 public:
  static inline std::array<Route, kMaxDrivers> routes;

  static void* entry_point(std::size_t route) {
    static constexpr auto kEntries = entries(std::make_index_sequence<kMaxDrivers>());
    return reinterpret_cast<void*>(kEntries[route]);
  }

 private:
  template <std::size_t kRoute>
  static Result CL_API_CALL entry(Arguments... arguments) {
    return Interceptor<Work, Result, Arguments...>::run(arguments..., routes[kRoute]);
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
