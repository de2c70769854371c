clwitness_library(diff clwitness_check clwitness_launch clwitness_render clwitness_statistics
                      nlohmann_json::nlohmann_json)
