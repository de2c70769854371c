#pragma once

#include <string>
#include <vector>

// Most loaders cut OPENCL_LAYERS and OCL_ICD_FILENAMES at each colon, in the process's own
// environment, so that children inherit only the first entry.
namespace clwitness::layer {

using Libraries = std::vector<std::string>;

// The entries of such a variable, even after a loader has cut it.
Libraries libraries_in_variable(const char* variable);

// After a cut, lets children inherit this library and the first of the user's entries, in order.
void restore_cut_variable(const char* variable);

// The file names of the layers that the starting loader has loaded, or is told to by OPENCL_LAYERS.
std::vector<std::string> other_layers();

}  // namespace clwitness::layer
