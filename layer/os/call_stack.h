#pragma once

#include <unwind.h>

#include <cstdint>
#include <string>
#include <vector>

// The machine code that called the library, and what its files say about it.
namespace clwitness::layer::os {

// Calls `visit` with an address inside each call instruction on this thread's stack, innermost
// first, until it returns false. It must not throw.
template <typename Visit>
void walk_call_stack(Visit visit) {
  const auto step = [](_Unwind_Context* frame, void* visitor) {
    const std::uintptr_t return_address = _Unwind_GetIP(frame);
    const bool more = return_address != 0 && (*static_cast<Visit*>(visitor))(return_address - 1);
    return more ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(step, &visit);
}

struct SourceLine {
  std::string function;  // mangled; empty when unknown
  std::string file;      // empty without debug information
  std::uint32_t line = 0;
};

struct CodePlace {
  std::string module;  // the path of the program or library; empty for generated code
  std::uint64_t address_in_module = 0;
  std::vector<SourceLine> lines;  // one for each inlined call, innermost first
};

// Slow: the first call reads the debug information of all that is loaded.
CodePlace describe_code(std::uintptr_t address);

}  // namespace clwitness::layer::os
