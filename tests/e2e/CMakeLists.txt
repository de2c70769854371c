# The system's Python is the one that has the distribution's PyOpenCL and pytest.
find_program(CLWITNESS_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  string(REGEX REPLACE "^test_" "e2e." name ${name})
  add_test(NAME ${name} COMMAND ${CLWITNESS_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                                --junitxml=${PROJECT_BINARY_DIR}/results/${name}.xml ${suite})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT CLWITNESS_TEST_BUILD=${PROJECT_BINARY_DIR})
endforeach()

# These mostly sleep, so they start first and others run beside them.
set_tests_properties(e2e.reproducers e2e.repair PROPERTIES COST 100)
