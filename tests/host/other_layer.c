// Somebody else's layer, which announces each clFinish.

#include <CL/cl_layer.h>
#include <stdio.h>

static const cl_icd_dispatch* next;

static cl_int announce_finish(cl_command_queue queue) {
  puts("the other layer saw clFinish");
  return next->clFinish(queue);
}

static const cl_icd_dispatch own = {.clFinish = announce_finish};

cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void* value, size_t* size) {
  if (name != CL_LAYER_API_VERSION || capacity < sizeof(cl_uint)) return CL_INVALID_VALUE;
  *(cl_uint*)value = CL_LAYER_API_VERSION_100;
  if (size != NULL) *size = sizeof(cl_uint);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint slots, const cl_icd_dispatch* target, cl_uint* own_slots,
                   const cl_icd_dispatch** own_table) {
  next = target;
  *own_slots = slots;
  *own_table = &own;
  return CL_SUCCESS;
}
