#include "tools/launch/opencl_library.h"

namespace clwitness {

const os::Library& opencl_library() try {
  static const os::Library library("libOpenCL.so.1");
  return library;
} catch (const os::Error&) {
  throw os::Error("no OpenCL loader (libOpenCL.so.1) is installed");
}

}  // namespace clwitness
