find_path(UTFCPP_INCLUDE_DIR utf8/unchecked.h PATH_SUFFIXES utf8cpp REQUIRED)
clwitness_library(base clwitness_os)
target_include_directories(clwitness_base SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
