#pragma once

#include <chrono>
#include <memory>

#include "tools/diff/diff.h"
#include "tools/launch/recording.h"

namespace clwitness {

struct CompareRequest {
  std::array<std::string, 2> commands;  // as for a shell
  // How to record them. The traces go into `a` and `b` in its output directory.
  RecordingRequest recording;
  // Called for each side's request, in that side's environment.
  RecordingRequest (*prepare)(RecordingRequest) = nullptr;
  // Likewise, at the end, unless null. Returns whether the traces now say more.
  bool (*calibrate)(const std::vector<std::filesystem::path>&, const RunVerdict&,
                    std::vector<std::string>& notes) = nullptr;
  std::chrono::nanoseconds max_time{};
  DiffOptions options;
};

// Warms both commands up, then runs them in pairs until the rows that matter are decided or the
// time is up. A command that fails, or records nothing, is an InputError.
std::unique_ptr<RunDiff> compare_commands(const CompareRequest& comparison);

}  // namespace clwitness
