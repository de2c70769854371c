# Each file here is an ordinary OpenCL program that the end-to-end tests trace.
file(GLOB programs CONFIGURE_DEPENDS *.c *.cpp)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  clwitness_configure(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

# For the test of call sites.
target_compile_options(regions PRIVATE -g)
target_compile_options(speeds PRIVATE -g)
