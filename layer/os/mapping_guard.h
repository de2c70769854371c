#pragma once

#include <atomic>
#include <cstddef>

// Keeps the program alive when a file that the layer has mapped is truncated.
//
// Touching such a mapping raises SIGBUS. The guard's handler puts private, zeroed pages in its
// place and sets a flag. Every other SIGBUS goes on to the handler that was there before.
namespace clwitness::layer::os {

// False in a thread that blocks SIGBUS, where a fault ends the process whatever the handler.
bool can_guard_this_thread();

// False when there is no memory for it. `lost` must outlast the mapping.
bool guard_mapping(char* pages, std::size_t size, std::atomic<bool>& lost);
void unguard_mapping(char* pages);

// Gets in front of a handler that the program has set since. Does nothing before the first mapping.
void renew_mapping_guard();

}  // namespace clwitness::layer::os
