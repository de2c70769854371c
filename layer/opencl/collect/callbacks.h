#pragma once

#include "layer/opencl/state/driver.h"

// The program's event callbacks, as collection points.
namespace clwitness::layer {

using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

// The user data of run_program_callback, which deletes it.
struct ProgramCallback {
  EventCallback function;
  void* data;
  cl_int trigger;

  bool is_early() const { return trigger != CL_COMPLETE; }
};

// Collects the event, then calls the program. It stands in for each callback of the program's.
void CL_CALLBACK run_program_callback(cl_event event, cl_int status, void* callback);

// Keeps the event's entry for the callback, even if the program releases the event first.
void expect_program_callback(cl_event event);
void retire_program_callback(cl_event event);

}  // namespace clwitness::layer
