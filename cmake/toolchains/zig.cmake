# Zig is Clang with the C libraries of many systems, and links libc++ in. `zig` must be on PATH.
find_program(ZIG zig REQUIRED NO_CMAKE_FIND_ROOT_PATH)
set(CMAKE_C_COMPILER ${ZIG} cc -target ${zig_target})
set(CMAKE_CXX_COMPILER ${ZIG} c++ -target ${zig_target})
# Unlike Clang, it adds debug information and checks unless told not to.
set(CMAKE_C_FLAGS_INIT "-g0 -fno-sanitize=undefined")
# Boost 1.74 does not know that this libc++ has dropped std::unary_function.
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -DBOOST_NO_CXX98_FUNCTION_BASE")
find_program(CMAKE_AR llvm-ar REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_program(CMAKE_RANLIB llvm-ranlib REQUIRED NO_CMAKE_FIND_ROOT_PATH)
include(${CMAKE_CURRENT_LIST_DIR}/own_prefix.cmake)
