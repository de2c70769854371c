clwitness_unit_test(live clwitness_live)
target_compile_definitions(live_test PRIVATE CLWITNESS_TEST_CC="${CMAKE_C_COMPILER}")
