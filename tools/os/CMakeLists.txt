clwitness_library(os libuv::libuv fmt::fmt Threads::Threads)
