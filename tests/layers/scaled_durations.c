// A layer that moves END of each kernel, so that END - START is DURATION_SCALE times the truth,
// plus DURATION_OFFSET nanoseconds.
// With COUNTER_SCALE it multiplies every counter, as a wrong unit does. A counter's name plus
// kTruth gives the driver's own value. With EARLY_WRITES a blocking write returns once it has been
// submitted, which is safe only for a program that keeps the data.

#include <CL/cl_layer.h>
#include <stdlib.h>

enum { kTruth = 0x10000 };

static const cl_icd_dispatch* next;
static double scale = 1;
static double offset = 0;
static double counter_scale = 1;

static int is_kernel(cl_event event) {
  cl_command_type type = 0;
  next->clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
  return type == CL_COMMAND_NDRANGE_KERNEL;
}

static cl_int scaled_counter(cl_event event, cl_profiling_info name, size_t capacity, void* value,
                             size_t* size) {
  const cl_int result = next->clGetEventProfilingInfo(event, name & ~kTruth, capacity, value, size);
  if (result != CL_SUCCESS || value == NULL || (name & kTruth) != 0) return result;
  cl_ulong* counter = value;
  if (name >= CL_PROFILING_COMMAND_END && is_kernel(event)) {
    cl_ulong start = 0;
    next->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    *counter = start + (cl_ulong)(scale * (double)(*counter - start) + offset);
  }
  if (counter_scale != 1) *counter = (cl_ulong)(counter_scale * (double)*counter);
  return result;
}

static cl_int early_write(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t at,
                          size_t size, const void* data, cl_uint count, const cl_event* events,
                          cl_event* event) {
  const cl_int result =
      next->clEnqueueWriteBuffer(queue, buffer, CL_FALSE, at, size, data, count, events, event);
  if (blocking) next->clFlush(queue);
  return result;
}

static cl_icd_dispatch own = {.clGetEventProfilingInfo = scaled_counter};

cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void* value, size_t* size) {
  if (name != CL_LAYER_API_VERSION || capacity < sizeof(cl_uint)) return CL_INVALID_VALUE;
  *(cl_uint*)value = CL_LAYER_API_VERSION_100;
  if (size != NULL) *size = sizeof(cl_uint);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint slots, const cl_icd_dispatch* target, cl_uint* own_slots,
                   const cl_icd_dispatch** own_table) {
  const char* setting = getenv("DURATION_SCALE");
  if (setting != NULL) scale = strtod(setting, NULL);
  setting = getenv("DURATION_OFFSET");
  if (setting != NULL) offset = strtod(setting, NULL);
  setting = getenv("COUNTER_SCALE");
  if (setting != NULL) counter_scale = strtod(setting, NULL);
  if (getenv("EARLY_WRITES") != NULL) own.clEnqueueWriteBuffer = early_write;
  next = target;
  *own_slots = slots;
  *own_table = &own;
  return CL_SUCCESS;
}
