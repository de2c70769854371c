set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
# A unity build has more sections than the usual object format can number.
set(CMAKE_CXX_FLAGS_INIT -Wa,-mbig-obj)
# GNU's archiver and linker take minutes over so many.
find_program(CMAKE_AR llvm-ar REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_program(CMAKE_RANLIB llvm-ranlib REQUIRED NO_CMAKE_FIND_ROOT_PATH)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-fno-use-linker-plugin -specs=${CMAKE_CURRENT_LIST_DIR}/lld.specs")
include(${CMAKE_CURRENT_LIST_DIR}/own_prefix.cmake)
