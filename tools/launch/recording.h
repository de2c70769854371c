#pragma once

#include "tools/launch/attach.h"
#include "tools/os/child.h"

namespace clwitness {

struct RecordingRequest {
  std::vector<std::string> command;
  std::filesystem::path output;
  Attach way = Attach::kAuto;
  std::optional<bool> sycl;         // absent: if the program links the SYCL runtime
  os::EnvironmentChanges settings;  // for the library: CLWITNESS_SAMPLE and its like

  std::string program() const { return command.empty() ? "" : command.front(); }
};

struct Recording {
  os::ProcessEnd end;
  std::string mark;                           // in the names of its traces, between dots
  std::vector<std::filesystem::path> traces;  // of the program and its children
  std::size_t other_traces = 0;               // in the same directory, from other runs
  std::string silence;                        // when there is no trace, the likeliest reason
};

// What attaches the library as the request says. The command may be empty.
os::EnvironmentChanges recording_environment(const RecordingRequest& request);

// Runs the program to its end with the library attached. Throws LaunchError if it cannot start.
Recording record_program(const RecordingRequest& request);

// Why a run left no trace. `milestones` are those that its processes reached, and are absent when
// their file has gone.
std::string explain_silence(const RecordingRequest& request, const os::ProcessEnd& end,
                            const std::optional<OpenclLibrary>& library,
                            const std::optional<std::string>& milestones);

}  // namespace clwitness
