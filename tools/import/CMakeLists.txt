find_path(RAPIDJSON_INCLUDE_DIR rapidjson/encodedstream.h REQUIRED)
find_path(SPIRIT_INCLUDE_DIR boost/spirit/home/x3.hpp REQUIRED)
clwitness_library(import clwitness_trace nlohmann_json::nlohmann_json)
target_include_directories(clwitness_import SYSTEM PUBLIC ${RAPIDJSON_INCLUDE_DIR}
                           PRIVATE ${SPIRIT_INCLUDE_DIR})
