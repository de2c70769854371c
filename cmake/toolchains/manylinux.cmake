# The build machine runs the result, so this does not count as cross-compiling.
set(zig_target ${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu.2.28)
include(${CMAKE_CURRENT_LIST_DIR}/zig.cmake)
