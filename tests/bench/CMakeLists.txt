add_library(clwitness_no_work MODULE no_work_driver.cpp)
target_link_libraries(clwitness_no_work PRIVATE OpenCL::Headers)

add_executable(launches launches.cpp)
target_link_libraries(launches PRIVATE OpenCL::OpenCL Threads::Threads)

foreach(target clwitness_no_work launches)
  clwitness_configure(${target})
  target_compile_options(${target} PRIVATE -O2)
endforeach()

if(CLWITNESS_BUILD_TOOLS)
  add_executable(parse_only parse_only.cpp)
  clwitness_configure(parse_only)
  target_link_libraries(parse_only PRIVATE clwitness_schema)
endif()
