#pragma once

#include <string>
#include <vector>

#include "layer/opencl/loader_facts.h"

// The drivers that a loader would open in this process's environment.
namespace clwitness {

// A directory, an .icd file or a library.
std::string vendor_place(const LoaderFacts& loader);

// Those of OCL_ICD_FILENAMES, and then the others by name.
std::vector<DriverEntry> listed_drivers(const LoaderFacts& loader);

}  // namespace clwitness
