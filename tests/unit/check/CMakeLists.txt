find_package(rapidcheck REQUIRED)
clwitness_unit_test(check clwitness_check rapidcheck)
