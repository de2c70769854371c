#pragma once

#include <span>

namespace clwitness::layer {

// An entry of the section __interpose, as dyld reads it.
struct Interposition {
  void* replacement;
  void* original;
};

// That section, for the test that imitates dyld on Linux.
std::span<const Interposition> interpositions();

}  // namespace clwitness::layer
