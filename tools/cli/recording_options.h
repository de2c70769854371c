#pragma once

#include <CLI/CLI.hpp>

#include "tools/launch/recording.h"

namespace clwitness::cli {

// The options that say how to record. `request` must outlive `app`.
void add_recording_options(CLI::App& app, RecordingRequest& request);

}  // namespace clwitness::cli
