# What the tests put beneath a SYCL runtime. They compile program.cpp themselves.
add_library(clock_layer MODULE clock_layer.c)
clwitness_configure(clock_layer)
target_link_libraries(clock_layer PRIVATE OpenCL::Headers)

find_path(LEVEL_ZERO_INCLUDE_DIR level_zero/ze_ddi.h)
if(LEVEL_ZERO_INCLUDE_DIR)
  add_library(level_zero_sim MODULE level_zero_sim.cpp)
  clwitness_configure(level_zero_sim)
  target_include_directories(level_zero_sim SYSTEM PRIVATE ${LEVEL_ZERO_INCLUDE_DIR})
  target_compile_options(level_zero_sim PRIVATE -O0)
endif()
