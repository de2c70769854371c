#pragma once

#include <CLI/CLI.hpp>

#include "tools/launch/recording.h"

namespace clwitness::cli {

// The options that say how to record. `request` must outlive `app`.
void add_recording_options(CLI::App& app, RecordingRequest& request);

// CLWITNESS_REPAIR=1 asks for the profile of this machine's devices, and is replaced by its file.
RecordingRequest with_repair_profile(RecordingRequest request);

// On standard error.
void print_note(const std::string& note);

}  // namespace clwitness::cli
