// The entry points that a loader calls for OPENCL_LAYERS (cl_loader_layers 1.0.0 and 1.0.1).

#include <CL/cl_layer.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>

#include "layer/core/log.h"
#include "layer/opencl/entry/list_variable.h"
#include "layer/opencl/entry/self_layering.h"
#include "layer/opencl/hooks/hook_table.h"
#include "layer/os/export.h"
#include "layer/os/process.h"

namespace clwitness::layer {
namespace {

// Each loader in the process initialises the same image, with a table of its own.
std::atomic<int> loaders_attached{0};

template <typename Value>
cl_int answer_layer_query(const Value& value, std::size_t capacity, void* out, std::size_t* size) {
  if (out != nullptr) {
    if (capacity < sizeof value) return CL_INVALID_VALUE;
    std::memcpy(out, &value, sizeof value);
  }
  if (size != nullptr) *size = sizeof value;
  return CL_SUCCESS;
}

cl_int attach_to_loader(cl_uint slots, const cl_icd_dispatch* next, cl_uint* own_slots,
                        const cl_icd_dispatch** own_table) try {
  const os::ErrnoKeeper errno_keeper;
  if (next == nullptr || own_slots == nullptr || own_table == nullptr) return CL_INVALID_VALUE;
  const std::size_t shared_slots = std::min<std::size_t>(slots, kDispatchSlots);
  cl_icd_dispatch target{};
  std::memcpy(&target, next, shared_slots * sizeof(void*));
  const Source source = complete_layering(target) ? Source::kShim : Source::kLayer;
  restore_cut_variable("OPENCL_LAYERS");

  const cl_icd_dispatch* hooks = make_hook_table(&target, shared_slots, source, other_layers());
  if (hooks == nullptr) return CL_OUT_OF_HOST_MEMORY;
  *own_slots = shared_slots;
  *own_table = hooks;
  ++loaders_attached;
  return CL_SUCCESS;
} catch (const std::exception& error) {
  log_warning("cannot attach as a layer: {}", error.what());
  return CL_OUT_OF_HOST_MEMORY;
}

}  // namespace

CLWITNESS_EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, std::size_t capacity,
                                                   void* out, std::size_t* size) {
  switch (name) {
    case CL_LAYER_API_VERSION:
      return answer_layer_query<cl_uint>(CL_LAYER_API_VERSION_100, capacity, out, size);
    case CL_LAYER_NAME:
      return answer_layer_query("clwitness " CLWITNESS_VERSION, capacity, out, size);
    default:
      return CL_INVALID_VALUE;
  }
}

CLWITNESS_EXPORT cl_int CL_API_CALL clInitLayer(cl_uint slots, const cl_icd_dispatch* next,
                                                cl_uint* own_slots,
                                                const cl_icd_dispatch** own_table) {
  return attach_to_loader(slots, next, own_slots, own_table);
}

// Loaders from 2026 on call only this one. No property is defined yet.
CLWITNESS_EXPORT cl_int CL_API_CALL clInitLayerWithProperties(cl_uint slots,
                                                              const cl_icd_dispatch* next,
                                                              cl_uint* own_slots,
                                                              const cl_icd_dispatch** own_table,
                                                              const cl_ulong* /*properties*/) {
  return attach_to_loader(slots, next, own_slots, own_table);
}

CLWITNESS_EXPORT cl_int CL_API_CALL clDeinitLayer() {
  if (--loaders_attached == 0) finish_recording();
  return CL_SUCCESS;
}

}  // namespace clwitness::layer
