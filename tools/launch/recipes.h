#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/launch/diagnosis.h"
#include "tools/launch/opencl_library.h"

// What `doctor` says about recording `program`, which may be empty.
namespace clwitness {

// What this system would do to keep the library out, and the way round it.
std::vector<Diagnosis> obstacles_to_recording(const std::optional<OpenclLibrary>& library,
                                              const std::string& program);

// Command lines, each of which records the program.
std::vector<std::string> recording_recipes(const std::optional<OpenclLibrary>& library,
                                           const std::string& program);

}  // namespace clwitness
