clwitness_library(live clwitness_check clwitness_launch clwitness_render OpenCL::Headers nlohmann_json::nlohmann_json)
add_subdirectory(reproducer)
