#pragma once

#include <list>

#include "layer/opencl/repair/callback_thread.h"
#include "layer/opencl/repair/command_graph.h"
#include "layer/opencl/repair/turn.h"

namespace clwitness::layer::repair {

// What the stage knows of the process. It is never destroyed; a forked child starts its own.
class StageState {
 public:
  // Null when the stage has nothing to do on the device.
  StagedDevice* staged_device(const Driver& driver, const Device& device);

  CommandGraph graph;
  Turn turn;
  CallbackThread callbacks;

 private:
  struct KnownDevice {
    const Driver* driver;
    const Device* device;
    std::unique_ptr<StagedDevice> staged;
  };

  std::mutex devices_mutex_;
  std::list<KnownDevice> devices_;
};

// Reads the options, the first time. False when both are off.
bool start_stage();
// False once the stage has given up.
bool stage_is_on();
StageState& stage_state();

// What a copy of the library answers to as an extension function while its stage is on. A copy
// above it then stands aside: a factor must not be applied twice.
inline constexpr const char* kStageExtension = "clwitnessStage";

}  // namespace clwitness::layer::repair
