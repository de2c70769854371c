clwitness_library(launch clwitness_base OpenCL::Headers)
target_compile_definitions(
  clwitness_launch
  PRIVATE CLWITNESS_LAYER_FILE="$<TARGET_FILE_NAME:clwitness_layer>"
          CLWITNESS_REPLACEMENT_FILE="$<IF:$<PLATFORM_ID:Windows>,OpenCL.dll,libOpenCL.so>")
