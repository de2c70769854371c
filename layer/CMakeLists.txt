# The recorder lives in other people's processes, so it takes only headers from its dependencies.
add_library(clwitness_layer_settings INTERFACE)
target_include_directories(
  clwitness_layer_settings SYSTEM
  INTERFACE ${OPENCL_INCLUDE_DIR} ${SPDLOG_INCLUDE_DIR} ${FMT_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR}
            ${PROTOZERO_INCLUDE_DIR})
# Formatting floating-point numbers would bring in libm.
target_compile_definitions(clwitness_layer_settings INTERFACE FMT_USE_FLOAT=0 FMT_USE_DOUBLE=0
                                                              FMT_USE_LONG_DOUBLE=0)
# Unoptimised hooks would distort the timings that the tests look at.
if(CMAKE_BUILD_TYPE STREQUAL Debug OR (CMAKE_CROSSCOMPILING AND CMAKE_CXX_FLAGS_RELEASE MATCHES -O0))
  target_compile_options(clwitness_layer_settings INTERFACE -O1)
endif()
target_compile_options(clwitness_layer_settings INTERFACE -ffunction-sections -fdata-sections)
target_link_libraries(clwitness_layer_settings INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

# GCC stops inlining in a unit and a function this large, before it reaches the hot path's parts.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(clwitness_layer_settings INTERFACE --param=inline-unit-growth=200
                                                            --param=large-function-growth=400)
endif()

if(WIN32)
  target_compile_definitions(clwitness_layer_settings INTERFACE NOMINMAX)
  target_link_options(clwitness_layer_settings INTERFACE -static LINKER:--gc-sections)
  target_link_libraries(clwitness_layer_settings INTERFACE ntdll)
elseif(APPLE)
  target_link_options(clwitness_layer_settings INTERFACE LINKER:-dead_strip)
else()
  target_compile_options(clwitness_layer_settings INTERFACE -fno-plt)
  # Drivers keep pointers to the hooks, so the library must never be unloaded.
  target_link_options(clwitness_layer_settings INTERFACE LINKER:-z,nodelete LINKER:--gc-sections)
  if(NOT CLWITNESS_SANITIZE)
    target_link_options(clwitness_layer_settings INTERFACE -static-libstdc++ -static-libgcc
                        LINKER:-z,defs)
  endif()
endif()

# clwitness_layer_part(TARGET TYPE SOURCE...): code that runs inside the traced program.
function(clwitness_layer_part target type)
  add_library(${target} ${type} ${ARGN})
  clwitness_configure(${target})
  target_link_libraries(${target} PRIVATE clwitness_layer_settings)
  # The small functions of the hot path are spread over many files, and must be inlined.
  set_target_properties(
    ${target}
    PROPERTIES UNITY_BUILD ON
               UNITY_BUILD_BATCH_SIZE 0
               POSITION_INDEPENDENT_CODE ON
               CXX_VISIBILITY_PRESET hidden
               VISIBILITY_INLINES_HIDDEN ON)
endfunction()

function(clwitness_version_script target script)
  if(NOT WIN32 AND NOT APPLE)
    set(script ${CMAKE_CURRENT_SOURCE_DIR}/${script})
    target_link_options(${target} PRIVATE LINKER:--version-script=${script})
    set_property(TARGET ${target} PROPERTY LINK_DEPENDS ${script})
  endif()
endfunction()

# All but the ways in.
clwitness_sources(sources)
list(FILTER sources EXCLUDE REGEX "^opencl/(entry|interposer|replacement)/")
clwitness_layer_part(clwitness_recorder OBJECT ${sources})
set_source_files_properties(
  core/log.cpp
  PROPERTIES COMPILE_DEFINITIONS "FMT_HEADER_ONLY;SPDLOG_FMT_EXTERNAL;SPDLOG_NO_TLS"
             COMPILE_OPTIONS -Os
             SKIP_UNITY_BUILD_INCLUSION ON)

# GCC's own libbacktrace gives call sites their lines. It reads only ELF files here.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libbacktrace.a
                OUTPUT_VARIABLE backtrace OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
cmake_path(REPLACE_FILENAME backtrace include/backtrace.h OUTPUT_VARIABLE backtrace_header)
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND EXISTS ${backtrace_header})
  target_compile_definitions(clwitness_recorder
                             PRIVATE CLWITNESS_BACKTRACE_HEADER="${backtrace_header}")
  target_link_libraries(clwitness_recorder INTERFACE ${backtrace})
endif()

# The layer, on Linux also the shim, and on macOS also the interposer.
clwitness_sources(sources opencl/entry)
if(APPLE)
  clwitness_layer_part(clwitness_layer SHARED ${sources} opencl/interposer/interposer.cpp)
  target_link_libraries(clwitness_layer PRIVATE "-framework OpenCL")
  if(ZIG)
    target_sources(clwitness_layer PRIVATE opencl/interposer/private_allocation.cpp)
  endif()
  set_target_properties(clwitness_layer PROPERTIES INSTALL_NAME_DIR @rpath
                                                   BUILD_WITH_INSTALL_NAME_DIR ON)
else()
  clwitness_layer_part(clwitness_layer MODULE ${sources})
endif()
target_link_libraries(clwitness_layer PRIVATE clwitness_recorder)
clwitness_version_script(clwitness_layer opencl/entry/exports.map)
set_target_properties(clwitness_layer PROPERTIES OUTPUT_NAME clwitness
                                                 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(APPLE)
  return()
endif()

clwitness_layer_part(clwitness_replacement MODULE opencl/replacement/replacement.cpp)
target_link_libraries(clwitness_replacement PRIVATE clwitness_recorder)
clwitness_version_script(clwitness_replacement opencl/replacement/versions.map)
set(directory ${PROJECT_BINARY_DIR}/lib/replacement)
set_target_properties(clwitness_replacement PROPERTIES OUTPUT_NAME OpenCL
                                                       LIBRARY_OUTPUT_DIRECTORY ${directory})
if(WIN32)
  set_target_properties(clwitness_layer clwitness_replacement PROPERTIES PREFIX "")
else()
  # Only the older hash table tells the library how many symbols it has.
  target_link_options(clwitness_replacement PRIVATE LINKER:--hash-style=both)
  file(MAKE_DIRECTORY ${directory})
  file(CREATE_LINK libOpenCL.so ${directory}/libOpenCL.so.1 SYMBOLIC)
endif()
