#pragma once

#include "layer/opencl/loader_facts.h"

// The drivers and layers that a loader would open in this process's environment.
namespace clwitness {

// A directory, an .icd file or a library.
std::string vendor_place(const LoaderFacts& loader);

// Those of OCL_ICD_FILENAMES, and then the others by name.
std::vector<DriverEntry> listed_drivers(const LoaderFacts& loader);

inline constexpr char kLayersRegistryKey[] = R"(SOFTWARE\Khronos\OpenCL\Layers)";

// Nearest the driver first.
std::vector<DriverEntry> listed_layers(const LoaderFacts& loader);

// Whether the loader would load our layer, given OPENCL_LAYERS.
bool can_attach_as_layer(const LoaderFacts& loader);

}  // namespace clwitness
