clwitness_library(statistics)
find_path(BOOST_INCLUDE_DIR boost/container_hash/hash.hpp REQUIRED)
target_include_directories(clwitness_statistics SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
