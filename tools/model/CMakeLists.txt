clwitness_library(model clwitness_base)

file(STRINGS ${OPENCL_INCLUDE_DIR}/CL/cl.h errors REGEX "^#define CL_[A-Z_]+ +-[0-9]+")
list(TRANSFORM errors REPLACE "^#define ([A-Z_]+) +(-[0-9]+).*" [[{\2, "\1"},]])
list(JOIN errors "\n" errors)
file(CONFIGURE OUTPUT named_errors.inc CONTENT "${errors}\n")
target_include_directories(clwitness_model PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
