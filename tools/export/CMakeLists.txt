clwitness_library(export clwitness_check clwitness_perfetto_schema
                  nlohmann_json::nlohmann_json)
