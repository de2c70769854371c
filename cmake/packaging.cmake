# One layout serves `cmake --install`, the Debian package and the wheel. The program finds the
# library relative to itself, so the tree can be moved. The library is kept out of the linker's
# search path, and no .icd or .lay file is installed: installing turns nothing on.
if(SKBUILD)
  set(bin ${SKBUILD_SCRIPTS_DIR})
  set(lib ${SKBUILD_DATA_DIR}/lib/clwitness)
  set(share ${SKBUILD_DATA_DIR}/share)
  set(include ${SKBUILD_DATA_DIR}/include)
else()
  set(bin bin)
  set(lib lib/clwitness)
  set(share share)
  set(include include)
endif()

install(TARGETS clwitness_layer LIBRARY DESTINATION ${lib})
if(TARGET clwitness_replacement)
  install(TARGETS clwitness_replacement LIBRARY DESTINATION ${lib}/replacement)
  install(FILES ${PROJECT_BINARY_DIR}/lib/replacement/libOpenCL.so.1 OPTIONAL
          DESTINATION ${lib}/replacement)
endif()
install(FILES include/clwitness.h DESTINATION ${include})
install(FILES proto/clwitness/v1/trace.proto proto/clwitness/v1/repair.proto
              proto/clwitness/v1/capture.proto
        DESTINATION ${share}/clwitness/proto/clwitness/v1)
install(FILES LICENSE DESTINATION ${share}/doc/clwitness RENAME copyright)
if(NOT CLWITNESS_BUILD_TOOLS)
  return()
endif()

install(TARGETS clwitness RUNTIME DESTINATION ${bin})

# The program writes these itself.
if(NOT CMAKE_CROSSCOMPILING)
  set(generated ${PROJECT_BINARY_DIR}/share)
  add_custom_command(
    OUTPUT ${generated}/clwitness.1 ${generated}/clwitness.bash
    COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
    COMMAND clwitness generate man > ${generated}/clwitness.1
    COMMAND clwitness generate bash > ${generated}/clwitness.bash
    DEPENDS clwitness)
  add_custom_target(manual ALL DEPENDS ${generated}/clwitness.1 ${generated}/clwitness.bash)
  install(FILES ${generated}/clwitness.1 DESTINATION ${share}/man/man1)
  install(FILES ${generated}/clwitness.bash DESTINATION ${share}/bash-completion/completions
          RENAME clwitness)
endif()

# The notices of the libraries that are compiled in or bundled, where the distribution has them.
foreach(library protobuf protozero spdlog fmt cli11 xxhash uv1 utfcpp boost)
  install(FILES /usr/share/doc/lib${library}-dev/copyright OPTIONAL
          DESTINATION ${share}/doc/clwitness/third-party RENAME ${library})
endforeach()
install(FILES /usr/share/doc/nlohmann-json3-dev/copyright OPTIONAL
        DESTINATION ${share}/doc/clwitness/third-party RENAME nlohmann-json)
install(FILES /usr/share/doc/rapidjson-dev/copyright OPTIONAL
        DESTINATION ${share}/doc/clwitness/third-party RENAME rapidjson)

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
elseif(SKBUILD)
  include(cmake/wheel.cmake)
else()
  include(cmake/debian.cmake)
endif()
