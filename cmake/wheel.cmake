# pip cannot install system packages, so the wheel carries the program's shared libraries, less
# those that every Linux system has. A wheel holds no links, so each is copied under its soname.
set_target_properties(clwitness PROPERTIES INSTALL_RPATH $ORIGIN/../lib/clwitness)
install(CODE "
  file(GET_RUNTIME_DEPENDENCIES
       EXECUTABLES \"$<TARGET_FILE:clwitness>\"
       RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES [[^ld-]] [[^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so]])
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME soname)
    file(REAL_PATH \"\${library}\" file)
    file(COPY_FILE \"\${file}\" \"${lib}/\${soname}\")
  endforeach()")
