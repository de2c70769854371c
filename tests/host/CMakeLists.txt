# What else may live in a traced process: another layer, and the host's own copies of the very
# libraries and schema that the layer keeps to itself.
add_library(other_layer MODULE other_layer.c)
clwitness_configure(other_layer)
target_link_libraries(other_layer PRIVATE OpenCL::Headers)

if(CLWITNESS_BUILD_TOOLS)
  add_executable(own_libraries own_libraries.cpp)
  clwitness_configure(own_libraries)
  target_compile_options(own_libraries PRIVATE -O0)
  set_target_properties(own_libraries PROPERTIES ENABLE_EXPORTS ON)
  target_link_libraries(own_libraries PRIVATE clwitness_schema spdlog::spdlog OpenCL::OpenCL)
endif()
