# Stand-ins for other systems, on Linux.

# A vendor's OpenCL 1.2 library that has no loader, as on a board or on macOS.
add_library(vendor_library MODULE vendor_library.cpp)
clwitness_configure(vendor_library)
target_compile_options(vendor_library PRIVATE -O0)
target_link_libraries(vendor_library PRIVATE OpenCL::Headers ${CMAKE_DL_LIBS})
target_link_options(vendor_library PRIVATE LINKER:-rpath,$ORIGIN
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/layer/opencl/replacement/versions.map)

# The library as it is on macOS, with what dyld does there.
clwitness_layer_part(interposer MODULE dyld.cpp
                     ${PROJECT_SOURCE_DIR}/layer/opencl/interposer/interposer.cpp)
target_link_libraries(interposer PRIVATE clwitness_recorder OpenCL::OpenCL)
