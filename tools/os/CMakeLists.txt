clwitness_library(os libuv::libuv fmt::fmt Threads::Threads)

if(WIN32)
  enable_language(RC)
  # A linker takes no resource from an archive, so the object goes to the program itself.
  add_library(clwitness_manifest OBJECT windows/clwitness.rc)
  target_link_libraries(clwitness_os INTERFACE $<TARGET_OBJECTS:clwitness_manifest> -static)
  target_link_options(clwitness_os INTERFACE LINKER:--wrap=mbrtowc)
  add_dependencies(clwitness_os clwitness_manifest)
endif()
