if(NOT CLWITNESS_BUILD_FUZZERS)
  return()
endif()

add_library(fuzz_support STATIC examine.cpp story.cpp story_trace.cpp)
clwitness_configure(fuzz_support)
target_link_libraries(fuzz_support PUBLIC clwitness_check clwitness_trace)
add_custom_target(fuzzers)

foreach(name reader rules)
  add_executable(fuzz_${name} fuzz_${name}.cpp)
  clwitness_configure(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
  # No corpus directory is named, so nothing is written but the input of a failure.
  add_test(NAME fuzz.${name} COMMAND fuzz_${name} -seed=1 -max_total_time=10 -max_len=4096
                                     -len_control=0 -timeout=60 -rss_limit_mb=2048 -verbosity=0 -print_funcs=0
                                     -print_final_stats=1)
  set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz)
endforeach()
