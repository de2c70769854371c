#pragma once

#include "layer/opencl/loader_facts.h"
#include "tools/os/library.h"
#include "tools/os/system.h"

namespace clwitness {

inline constexpr char kRealLibraryVariable[] = "CLWITNESS_REAL_LIBRARY";

// The library whose OpenCL functions a program calls: an ICD loader, or a vendor's own library.
struct OpenclLibrary {
  std::filesystem::path file;
  LoaderFacts facts;
  bool is_replacement = false;     // ours, put in the real one's place by hand
  bool linked = false;             // the program loads it at its start
  bool chosen = false;             // by CLWITNESS_REAL_LIBRARY
  std::vector<std::string> names;  // the usual names that lead to it, such as libOpenCL.so

  // Reads the file without running it.
  static OpenclLibrary read(const std::filesystem::path& file);

  // Such as "ocl-icd 2.3.1". Asks a loader, in a child process and with no driver.
  std::string name() const;
};

// What programs ask for on this system, the commonest first.
std::vector<std::string> usual_opencl_names(os::System system = os::kSystem);

// Why no way of attaching can come between `program` and its library. Empty when one can.
std::string bar_to_recording(const std::optional<OpenclLibrary>& library,
                             const std::string& program);

// The one that CLWITNESS_REAL_LIBRARY names, or else the one that `program` is linked to, or else
// the one that a program would open. `program` is looked up in PATH, and may be empty.
std::optional<OpenclLibrary> find_opencl_library(const std::string& program = "");

// For a Worker: opens that last one, or our replacement when it is attached. Throws when there is
// none.
const os::Library& opencl_library();

}  // namespace clwitness
