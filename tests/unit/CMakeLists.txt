clwitness_add_subdirectories()

# The program and its unit tests, which is what the sanitizers need of the tool.
add_custom_target(tool)
add_dependencies(tool clwitness)
get_directory_property(suites SUBDIRECTORIES)
foreach(suite IN LISTS suites)
  get_directory_property(targets DIRECTORY ${suite} BUILDSYSTEM_TARGETS)
  add_dependencies(tool ${targets})
endforeach()
