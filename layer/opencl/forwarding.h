#pragma once

#include <CL/cl_icd.h>

#include <tuple>
#include <type_traits>

#include "layer/opencl/dispatch_functions.h"

// Defines `function`, which has the signature of OpenCL's `name` and calls that slot of `table`.
#define CLWITNESS_FORWARDER(function, name, arity, table)                                    \
  clwitness::layer::Signature<decltype(cl_icd_dispatch::name)>::Result CL_API_CALL function( \
      CLWITNESS_EACH_##arity(CLWITNESS_PARAMETER, name)) {                                   \
    return clwitness::layer::or_refusal((table).name)(                                       \
        CLWITNESS_EACH_##arity(CLWITNESS_ARGUMENT, name));                                   \
  }

#define CLWITNESS_PARAMETER(name, index) \
  clwitness::layer::Signature<decltype(cl_icd_dispatch::name)>::Parameter<index> argument##index
#define CLWITNESS_ARGUMENT(name, index) argument##index
#define CLWITNESS_EACH_0(each, name)
#define CLWITNESS_EACH_1(each, name) each(name, 0)
#define CLWITNESS_EACH_2(each, name) CLWITNESS_EACH_1(each, name), each(name, 1)
#define CLWITNESS_EACH_3(each, name) CLWITNESS_EACH_2(each, name), each(name, 2)
#define CLWITNESS_EACH_4(each, name) CLWITNESS_EACH_3(each, name), each(name, 3)
#define CLWITNESS_EACH_5(each, name) CLWITNESS_EACH_4(each, name), each(name, 4)
#define CLWITNESS_EACH_6(each, name) CLWITNESS_EACH_5(each, name), each(name, 5)
#define CLWITNESS_EACH_7(each, name) CLWITNESS_EACH_6(each, name), each(name, 6)
#define CLWITNESS_EACH_8(each, name) CLWITNESS_EACH_7(each, name), each(name, 7)
#define CLWITNESS_EACH_9(each, name) CLWITNESS_EACH_8(each, name), each(name, 8)
#define CLWITNESS_EACH_10(each, name) CLWITNESS_EACH_9(each, name), each(name, 9)
#define CLWITNESS_EACH_11(each, name) CLWITNESS_EACH_10(each, name), each(name, 10)
#define CLWITNESS_EACH_12(each, name) CLWITNESS_EACH_11(each, name), each(name, 11)
#define CLWITNESS_EACH_13(each, name) CLWITNESS_EACH_12(each, name), each(name, 12)
#define CLWITNESS_EACH_14(each, name) CLWITNESS_EACH_13(each, name), each(name, 13)

namespace clwitness::layer {

template <typename Function>
struct Signature;

template <typename Returned, typename... Parameters>
struct Signature<Returned(CL_API_CALL*)(Parameters...)> {
  using Result = Returned;
  template <std::size_t kIndex>
  using Parameter = std::tuple_element_t<kIndex, std::tuple<Parameters...>>;

  // What a loader answers for a function that the driver lacks.
  static Result CL_API_CALL refuse([[maybe_unused]] Parameters... arguments) {
    if constexpr (std::is_same_v<Result, cl_int>) {
      return CL_INVALID_OPERATION;
    } else {
      // The others have no parameter of this type but `errcode_ret`.
      const auto report = [](auto argument) {
        if constexpr (std::is_same_v<decltype(argument), cl_int*>) {
          if (argument != nullptr) *argument = CL_INVALID_OPERATION;
        }
      };
      (report(arguments), ...);
      return Result();
    }
  }
};

template <typename Function>
Function or_refusal(Function function) {
  return function != nullptr ? function : Signature<Function>::refuse;
}

}  // namespace clwitness::layer
