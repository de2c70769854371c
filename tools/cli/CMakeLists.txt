clwitness_sources(sources)
add_executable(clwitness ${sources})
clwitness_configure(clwitness)
set_target_properties(clwitness PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Parsing arguments is never hot, and CLI11 is slow to optimise.
target_compile_options(clwitness PRIVATE -O0)

file(GLOB libraries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/.. ../*/CMakeLists.txt)
list(TRANSFORM libraries REPLACE "(.*)/CMakeLists.txt" "clwitness_\\1")
list(REMOVE_ITEM libraries clwitness_cli)
target_link_libraries(clwitness PRIVATE ${libraries} CLI11::CLI11 nlohmann_json::nlohmann_json)
