clwitness_library(launch clwitness_base OpenCL::Headers fmt::fmt ${CMAKE_DL_LIBS})
