// Does for a preloaded library what dyld does for an inserted one: points the program's uses of
// each original in the interposition table at its replacement.

#include <sys/auxv.h>

#include "layer/opencl/interposer/interposer.h"
#include "layer/os/replacing.h"

namespace clwitness::layer {
namespace {

void* replacement_for(const char* name) {
  const void* original = os::find_global_symbol(name);
  for (const Interposition& pair : interpositions()) {
    if (pair.original == original) return pair.replacement;
  }
  return nullptr;
}

[[gnu::constructor]] void interpose() {
  os::redirect_imports(reinterpret_cast<void*>(getauxval(AT_ENTRY)), replacement_for);
}

}  // namespace
}  // namespace clwitness::layer
