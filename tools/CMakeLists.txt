# GCC clears a small struct with `rep stos`, which takes longer to start than to run.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mstringop-strategy=libcall)
endif()

clwitness_add_subdirectories()

# Optimising instrumented code takes minutes, and pays only in what the fuzzers run.
if(CLWITNESS_SANITIZE)
  foreach(name bench diagnoses diff export html launch live manual render repair report verdict)
    target_compile_options(clwitness_${name} PRIVATE -O0)
  endforeach()
endif()
