# Gives a target the project's warnings, include root and OpenCL version.
function(clwitness_configure target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(
    ${target}
    PRIVATE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_0_APIS
            CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS
            CLWITNESS_VERSION="${PROJECT_VERSION}")
  target_compile_options(
    ${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                      -Wno-ignored-attributes $<$<BOOL:${CLWITNESS_WERROR}>:-Werror>)
endfunction()

# A folder with one of these names is compiled only for the systems that it is named after.
set(CLWITNESS_SYSTEM_FOLDERS posix linux glibc android darwin windows)
if(WIN32)
  set(CLWITNESS_OWN_FOLDERS windows)
elseif(APPLE)
  set(CLWITNESS_OWN_FOLDERS posix darwin)
elseif(ANDROID)
  set(CLWITNESS_OWN_FOLDERS posix linux android)
else()
  set(CLWITNESS_OWN_FOLDERS posix linux glibc)
endif()

# Every source file for this system in and below the given directories, or else the current one, so
# that adding a file needs no edit here.
function(clwitness_sources result)
  set(patterns ${ARGN})
  list(TRANSFORM patterns APPEND /*.cpp)
  if(NOT patterns)
    set(patterns *.cpp)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  foreach(folder IN LISTS CLWITNESS_SYSTEM_FOLDERS)
    if(NOT folder IN_LIST CLWITNESS_OWN_FOLDERS)
      list(FILTER sources EXCLUDE REGEX "(^|/)${folder}/")
    endif()
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# The library clwitness_<name>, made of the current directory. Further arguments are what it links.
function(clwitness_library name)
  clwitness_sources(sources)
  add_library(clwitness_${name} STATIC ${sources})
  clwitness_configure(clwitness_${name})
  target_link_libraries(clwitness_${name} PUBLIC ${ARGN})
endfunction()

# The GoogleTest suite <name>_test, made of the current directory. Further arguments are what it
# links.
function(clwitness_unit_test name)
  clwitness_sources(sources)
  add_executable(${name}_test ${sources})
  clwitness_configure(${name}_test)
  target_link_libraries(${name}_test PRIVATE GTest::gtest_main ${ARGN})
  target_compile_definitions(${name}_test
                             PRIVATE CLWITNESS_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  # Optimising test bodies costs far more build time than it saves.
  target_compile_options(${name}_test PRIVATE -O0)
  add_test(NAME unit.${name} COMMAND ${name}_test)
endfunction()

# Adds each subdirectory that has a CMakeLists.txt.
function(clwitness_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH directory)
    add_subdirectory(${directory})
  endforeach()
endfunction()
