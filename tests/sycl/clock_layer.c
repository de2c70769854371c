// An OpenCL layer that puts a fault beneath the SYCL runtime, on a driver whose counters read
// CLOCK_MONOTONIC. For programs with one thread. CLWITNESS_CLOCK_FAULT is one of:
//   zero-submit  the driver's SUBMIT is 0, which a SYCL program is never told
//   zero-timer   the timers give 0, so SYCL's command_submit is 0
//   idle-stop    the device's clock stops between the end of a wait and the next kernel

#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kMostStops = 1024 };

static const cl_icd_dispatch* next;
static const char* fault;

static struct { cl_ulong from, until; } stops[kMostStops];
static int stop_count;
static cl_ulong idle_since;

static int has_fault(const char* name) { return strcmp(fault, name) == 0; }

static cl_ulong now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static cl_ulong less_idle_time(cl_ulong reading) {
  cl_ulong idle = 0;
  for (int i = 0; i < stop_count && stops[i].until <= reading; ++i) {
    idle += stops[i].until - stops[i].from;
  }
  return reading - idle;
}

static cl_int wait_for_events(cl_uint count, const cl_event* events) {
  const cl_int result = next->clWaitForEvents(count, events);
  if (idle_since == 0) idle_since = now();
  return result;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t* offset, const size_t* global_size, const size_t* local_size,
                     cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  if (has_fault("idle-stop") && idle_since != 0 && stop_count < kMostStops) {
    stops[stop_count].from = idle_since;
    stops[stop_count++].until = now();
  }
  idle_since = 0;
  return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global_size, local_size,
                                      wait_count, wait_list, event);
}

static cl_int read_counter(cl_event event, cl_profiling_info name, size_t room, void* value,
                           size_t* size) {
  const cl_int result = next->clGetEventProfilingInfo(event, name, room, value, size);
  if (result != CL_SUCCESS || value == NULL) return result;
  const int zero = has_fault("zero-submit") && name == CL_PROFILING_COMMAND_SUBMIT;
  *(cl_ulong*)value = zero ? 0 : less_idle_time(*(cl_ulong*)value);
  return result;
}

static cl_int read_both_timers(cl_device_id device, cl_ulong* on_device, cl_ulong* on_host) {
  const cl_int result = next->clGetDeviceAndHostTimer(device, on_device, on_host);
  *on_device = less_idle_time(*on_device);
  if (has_fault("zero-timer")) *on_device = *on_host = 0;
  return result;
}

static cl_int read_host_timer(cl_device_id device, cl_ulong* on_host) {
  const cl_int result = next->clGetHostTimer(device, on_host);
  if (has_fault("zero-timer")) *on_host = 0;
  return result;
}

static const cl_icd_dispatch own = {.clWaitForEvents = wait_for_events,
                                    .clEnqueueNDRangeKernel = launch,
                                    .clGetEventProfilingInfo = read_counter,
                                    .clGetDeviceAndHostTimer = read_both_timers,
                                    .clGetHostTimer = read_host_timer};

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value, size_t* size) {
  if (name != CL_LAYER_API_VERSION || room < sizeof(cl_uint)) return CL_INVALID_VALUE;
  *(cl_uint*)value = CL_LAYER_API_VERSION_100;
  if (size != NULL) *size = sizeof(cl_uint);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint slots, const cl_icd_dispatch* target, cl_uint* own_slots,
                   const cl_icd_dispatch** own_table) {
  const cl_uint known = sizeof own / sizeof(void*);
  fault = getenv("CLWITNESS_CLOCK_FAULT");
  if (fault == NULL) return CL_INVALID_VALUE;
  next = target;
  *own_slots = slots < known ? slots : known;
  *own_table = &own;
  return CL_SUCCESS;
}
