#pragma once

#include <optional>
#include <string>

#include "tools/launch/opencl_library.h"
#include "tools/launch/recording.h"

namespace clwitness {

// Why a run left no trace. `milestones` are those that its processes reached, and are absent when
// their file has gone.
std::string explain_silence(const RecordingRequest& request, const os::ProcessEnd& end,
                            const std::optional<OpenclLibrary>& library,
                            const std::optional<std::string>& milestones);

}  // namespace clwitness
