#pragma once

#include "layer/opencl/repair/command_graph.h"
#include "layer/opencl/repair/turn.h"
#include "layer/opencl/stage/callback_thread.h"
#include "layer/opencl/stage/own_work.h"

namespace clwitness::layer::repair {

// What the stage knows of the process. It is never destroyed; a forked child starts its own.
struct StageState {
  CommandGraph graph;
  Turn turn;
  CallbackThread callbacks;
  std::mutex devices_mutex;
  std::map<std::pair<const Driver*, const Device*>, std::unique_ptr<StagedDevice>> devices;
};

inline StageState* stage_state = nullptr;
inline CommandGraph& graph() { return stage_state->graph; }

// Set once, before the stage starts.
inline const std::vector<DeviceRepair>* repair_profile = nullptr;

// What a copy of the library answers to as an extension function while its stage is on. A copy
// above it then stands aside: a factor must not be applied twice.
inline constexpr const char* kStageExtension = "clwitnessStage";

// Turns the stage off, with a warning, when it lacks memory or a thread.
void give_up_staging(const std::exception& error) noexcept;

template <typename Work>
void guarded(Work work) noexcept {
  unnoticed(work, give_up_staging);
}

}  // namespace clwitness::layer::repair
