# GCC clears a small struct with `rep stos`, which takes longer to start than to run.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mstringop-strategy=libcall)
endif()

clwitness_add_subdirectories()
