cmake_minimum_required(VERSION 3.25)
project(
  clwitness
  VERSION 0.3.0
  DESCRIPTION "Tells whether OpenCL and SYCL timings can be trusted"
  LANGUAGES C CXX)

option(CLWITNESS_BUILD_TOOLS "Build the clwitness program" ON)
option(CLWITNESS_BUILD_TESTS "Build the tests, benchmarks and examples" ON)
option(CLWITNESS_BUILD_FUZZERS "Build the fuzzers, which need Clang" OFF)
option(CLWITNESS_WERROR "Treat warnings as errors" "$ENV{CLWITNESS_WERROR}")
set(CLWITNESS_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(layer)
if(CLWITNESS_BUILD_TOOLS)
  add_subdirectory(proto)
  add_subdirectory(tools)
endif()
if(CLWITNESS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples/demo)
endif()
include(cmake/packaging.cmake OPTIONAL)
