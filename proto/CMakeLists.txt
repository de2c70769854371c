set(generated ${CMAKE_CURRENT_BINARY_DIR}/clwitness/v1/trace.pb)
add_custom_command(
  OUTPUT ${generated}.cc ${generated}.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${CMAKE_CURRENT_BINARY_DIR}
          clwitness/v1/trace.proto
  DEPENDS clwitness/v1/trace.proto)

add_library(clwitness_schema STATIC ${generated}.cc)
target_include_directories(clwitness_schema SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(clwitness_schema PUBLIC protobuf::libprotobuf)
