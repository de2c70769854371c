clwitness_unit_test(os clwitness_os)
