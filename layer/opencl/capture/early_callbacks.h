#pragma once

#include "layer/opencl/state/driver.h"

namespace clwitness::layer::capture {

using EventFunction = void(CL_CALLBACK*)(cl_event, cl_int, void*);

// clSetEventCallback, once a capture has finished commands before the program expects it. A driver
// then calls back at once, though the program may hold a lock that its callback takes. Such a
// callback runs on another thread, and the call waits for it only so long.
cl_int set_callback_safely(const cl_icd_dispatch& beneath, cl_event event, cl_int trigger,
                           EventFunction function, void* data);

}  // namespace clwitness::layer::capture
