add_executable(saxpy saxpy.c)
clwitness_configure(saxpy)
target_link_libraries(saxpy PRIVATE OpenCL::OpenCL)
set_target_properties(saxpy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
