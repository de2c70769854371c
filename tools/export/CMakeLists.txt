clwitness_library(export clwitness_import clwitness_report clwitness_perfetto_schema
                  nlohmann_json::nlohmann_json)
