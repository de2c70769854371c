clwitness_sources(sources)
add_library(clwitness_sim MODULE ${sources})
clwitness_configure(clwitness_sim)
set_target_properties(clwitness_sim PROPERTIES CXX_VISIBILITY_PRESET hidden
                                               VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD ON
                                               UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(clwitness_sim PRIVATE -O0)
target_link_libraries(clwitness_sim PRIVATE OpenCL::Headers Threads::Threads)
# The callback thread outlives a loader's dlclose.
target_link_options(clwitness_sim PRIVATE LINKER:-z,nodelete)
