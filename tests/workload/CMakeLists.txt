# In C, because a driver that brings its own libstdc++ cannot be loaded into a C++ program.
add_executable(workload main.c worker.c steps.c random_graph.c bent_clocks.c)
clwitness_configure(workload)
target_compile_definitions(workload PRIVATE _GNU_SOURCE)
target_compile_options(workload PRIVATE -O0)
target_link_libraries(workload PRIVATE OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
# Drivers and the layer must bind to its clock_gettime.
set_target_properties(workload PROPERTIES ENABLE_EXPORTS ON)
