# A build for another system has only protobuf's smaller runtime, which is all that the code uses.
if(Protobuf_LIBRARY MATCHES "protobuf-lite")
  set(runtime lite:)
endif()

# The library `target`, generated from the schema `stem`.proto.
function(clwitness_proto_library target stem)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb)
  add_custom_command(
    OUTPUT ${generated}.cc ${generated}.h
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}
            --cpp_out ${runtime}${CMAKE_CURRENT_BINARY_DIR} ${stem}.proto
    DEPENDS ${stem}.proto)

  add_library(${target} STATIC ${generated}.cc)
  target_include_directories(${target} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf)
endfunction()

clwitness_proto_library(clwitness_schema clwitness/v1/trace)
clwitness_proto_library(clwitness_calibration_schema clwitness/v1/calibration)
clwitness_proto_library(clwitness_repair_schema clwitness/v1/repair)
clwitness_proto_library(clwitness_capture_schema clwitness/v1/capture)
clwitness_proto_library(clwitness_perfetto_schema clwitness/perfetto/subset)
