clwitness_library(base fmt::fmt Threads::Threads)
