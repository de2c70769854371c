#pragma once

#include <CL/cl_icd.h>

// When an ICD offers no platform, as the shim does beside the real drivers, ocl-icd up to 2.3.4
// frees its record of a later driver, and clGetExtensionFunctionAddress then crashes on that
// driver's suffix. Only a layer can keep the call from getting there. These loaders read
// OPENCL_LAYERS after their ICDs, so the shim can still make itself one.
namespace clwitness::layer {

// For the shim: has the loader that is starting on this thread load this library as a layer.
void request_layering();

// For the layer: if the shim made that request, puts OPENCL_LAYERS back and routes `next`'s
// lookups by suffix around the loader. Returns whether it did.
bool complete_layering(cl_icd_dispatch& next);

}  // namespace clwitness::layer
