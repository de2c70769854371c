#pragma once

#include <string>
#include <vector>

namespace clwitness::layer {

// The file names of the layers that the starting loader has loaded, or is told to by OPENCL_LAYERS.
std::vector<std::string> other_layers();

}  // namespace clwitness::layer
