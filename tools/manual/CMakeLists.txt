clwitness_library(manual clwitness_base CLI11::CLI11)
# Never hot, and CLI11 is slow to optimise.
target_compile_options(clwitness_manual PRIVATE -O0)
