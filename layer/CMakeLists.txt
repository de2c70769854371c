clwitness_sources(sources)
add_library(clwitness_layer MODULE ${sources})
clwitness_configure(clwitness_layer)
set_target_properties(
  clwitness_layer
  PROPERTIES OUTPUT_NAME clwitness
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
             CXX_VISIBILITY_PRESET hidden
             VISIBILITY_INLINES_HIDDEN ON)

# The library lives in other people's processes, so it takes only headers from its dependencies.
target_include_directories(
  clwitness_layer SYSTEM
  PRIVATE $<TARGET_PROPERTY:OpenCL::Headers,INTERFACE_INCLUDE_DIRECTORIES>
          $<TARGET_PROPERTY:spdlog::spdlog,INTERFACE_INCLUDE_DIRECTORIES>
          $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES> ${XXHASH_INCLUDE_DIR}
          ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(clwitness_layer PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Formatting floating-point numbers would bring in libm.
target_compile_definitions(clwitness_layer PRIVATE FMT_USE_FLOAT=0 FMT_USE_DOUBLE=0
                                                   FMT_USE_LONG_DOUBLE=0)
set_source_files_properties(
  core/log.cpp
  PROPERTIES COMPILE_DEFINITIONS "FMT_HEADER_ONLY;SPDLOG_FMT_EXTERNAL;SPDLOG_NO_TLS"
             COMPILE_OPTIONS -Os
             SKIP_UNITY_BUILD_INCLUSION ON)

# The small functions of the hot path are spread over many files, and must be inlined.
set_property(TARGET clwitness_layer PROPERTY UNITY_BUILD ON)
set_property(TARGET clwitness_layer PROPERTY UNITY_BUILD_BATCH_SIZE 0)

# Unoptimised hooks would distort the timings that the tests look at.
target_compile_options(clwitness_layer PRIVATE $<$<CONFIG:Debug>:-O1> -fno-plt -ffunction-sections
                                               -fdata-sections)

# Drivers keep pointers to the hooks, so the library must never be unloaded.
target_link_options(clwitness_layer PRIVATE LINKER:-z,nodelete LINKER:--gc-sections
                    LINKER:--exclude-libs,ALL)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/opencl/entry/exports.map)
target_link_options(clwitness_layer PRIVATE LINKER:--version-script=${exports})
set_property(TARGET clwitness_layer PROPERTY LINK_DEPENDS ${exports})
if(NOT CLWITNESS_SANITIZE)
  target_link_options(clwitness_layer PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs)
endif()
