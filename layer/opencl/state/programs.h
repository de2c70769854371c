#pragma once

#include <CL/cl.h>

#include <cstdint>

#include "layer/core/handle_table.h"

// Tells apart kernels of the same name. Only hashes are kept, never a program's text.
namespace clwitness::layer {

struct ProgramEntry {
  std::uint64_t source;  // the hash of its source or binary; 0 when unknown
  std::uint64_t hash;    // of that and of its latest build's options
  std::uint64_t build;   // which of the process's builds that was
};

inline HandleTable<ProgramEntry, 1024> program_table;

}  // namespace clwitness::layer
