#pragma once

#include "layer/opencl/repair/recorder_link.h"

namespace clwitness::layer::repair {

// Times one command on the host by asking for its status. clWaitForEvents would be simpler, but it
// cannot be given up, and shows no start.
class Stopwatch {
 public:
  // `began` is the entry to the command's enqueue call.
  Stopwatch(StagedDevice& device, cl_event event, HostTime began);

  // Before the flush. An enqueue call can take long, as when it compiles.
  void check_queued();
  // Returns the final status, or a higher one when patience runs out. It runs out sooner for a
  // command that `overtakes` and is not seen to start: many drivers only claim to be out of order.
  cl_int await(bool overtakes = false);

  bool saw_unfinished() const { return last_unfinished_ != 0; }
  // From the last moment at which the command was known not to be submitted.
  HostTime round_trip() const { return ended_ - queued_at_; }
  // `empty` is what round_trip() is for a command that does nothing.
  HostTiming timing(LaunchCost empty) const;

 private:
  void note_end(HostTime flushed, HostTime last_asked);
  void pause(HostTime now);
  void ask_for_callback();
  void take_callback_time();

  StagedDevice& device_;
  OwnCalls cl_;
  cl_event event_;
  bool on_cpu_;
  std::uintptr_t ticket_ = 0;  // of its callback
  HostTime began_;
  HostTime queued_at_;
  HostTime waiting_at_ = 0;     // the last poll that showed it not yet running
  HostTime first_running_ = 0;  // the first and the last that showed it running
  HostTime last_running_ = 0;
  HostTime last_unfinished_ = 0;
  HostTime ended_ = 0;
  HostTime end_error_ = 0;  // how much earlier it may have ended
};

}  // namespace clwitness::layer::repair
