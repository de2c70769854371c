clwitness_library(live clwitness_check clwitness_launch OpenCL::Headers nlohmann_json::nlohmann_json)
add_subdirectory(reproducer)
