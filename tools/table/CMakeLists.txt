clwitness_library(table clwitness_model)
find_path(BOOST_INCLUDE_DIR boost/container_hash/hash.hpp REQUIRED)
target_include_directories(clwitness_table SYSTEM PUBLIC ${BOOST_INCLUDE_DIR})
