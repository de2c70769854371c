# Joins files of the current assets folder, in the order given, into a variable.
function(clwitness_read_assets result)
  set(joined "")
  foreach(name IN LISTS ARGN)
    file(READ assets/${name} text)
    string(APPEND joined "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS assets/${name})
  endforeach()
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

# Gives a target the string kEmbedded<NAME>, in embedded_<name>.h.
function(clwitness_embed target NAME TEXT)
  string(TOLOWER ${NAME} name)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded.h.in generated/embedded_${name}.h @ONLY)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
