#pragma once

#include <string>
#include <vector>

#include "layer/opencl/loader_facts.h"

// The layers that a loader would load in this process's environment.
namespace clwitness {

inline constexpr char kLayersRegistryKey[] = R"(SOFTWARE\Khronos\OpenCL\Layers)";

// Nearest the driver first.
std::vector<DriverEntry> listed_layers(const LoaderFacts& loader);

// Whether the loader would load our layer, given OPENCL_LAYERS.
bool can_attach_as_layer(const LoaderFacts& loader);

}  // namespace clwitness
