#pragma once

#include "layer/opencl/repair/stage_state.h"

// What the stage tells the recorder, and adds to the trace.
namespace clwitness::layer::repair {

// A reference of the stage's to a command's event. The recorder counts it as the program's, and so
// goes on knowing the event.
class HeldEvent {
 public:
  enum class Reference : std::uint8_t { kNew, kAdopted };

  HeldEvent(CommandPtr command, cl_event event, Reference reference);
  HeldEvent(const HeldEvent&) = delete;
  HeldEvent& operator=(const HeldEvent&) = delete;
  ~HeldEvent();

  cl_event handle() const { return event_; }

 private:
  CommandPtr command_;
  cl_event event_;
};

// A command that ran alone, from the entry to its enqueue call until it was seen complete.
struct HostTiming {
  HostTime began = 0;
  HostTime ended = 0;
  LaunchCost launch_cost;
};

enum class Intervention : std::uint8_t { kProfileRefuted = 1, kFlushSupplied };

void record_intervention(Intervention kind);
void record_isolation(cl_event event, const HostTiming& timing);
// Has the recorder collect a command that the stage has just seen over.
void record_completion(cl_event event, cl_int status, bool by_callback);

// Whether a status query could wait for a callback of the program's.
bool early_callback_is_due();

}  // namespace clwitness::layer::repair
