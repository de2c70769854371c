clwitness_library(base clwitness_os)
