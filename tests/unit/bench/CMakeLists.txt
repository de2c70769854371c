clwitness_unit_test(bench clwitness_bench)
target_include_directories(bench_test SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
