# Layers that make a real driver's counters wrong.
add_library(scaled_durations MODULE scaled_durations.c)
clwitness_configure(scaled_durations)
target_link_libraries(scaled_durations PRIVATE OpenCL::Headers)
