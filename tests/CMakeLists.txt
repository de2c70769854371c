set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
clwitness_add_subdirectories()

# What runs inside a traced process, and so all that the sanitizer presets need to build.
add_custom_target(traced)
foreach(directory programs sim workload)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  add_dependencies(traced clwitness_layer ${targets})
endforeach()
add_dependencies(traced clwitness_no_work)
