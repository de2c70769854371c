#pragma once

#include <functional>
#include <optional>

#include "tools/live/driver/handshake.h"

// Times work by the host's clock alone. Commands pile up behind a gate, so enqueueing them costs
// nothing, and the difference between two batches removes the cost of the wait.
namespace clwitness::live {

class Gate {
 public:
  enum class Kind : std::uint8_t {
    kNone,       // the driver runs commands as they come, so enqueueing is timed too
    kUserEvent,  // a driver may hold the commands on the host, so submitting is timed too
    kKernel,     // one that runs until the host answers
  };

  // On the session's queue, and of the best kind that `setup` allows.
  Gate(Session& session, const HandshakeSetup& setup);

  Kind kind() const { return kind_; }

  // Nanoseconds from opening the gate until all that `enqueue` put behind it has finished. Absent
  // if the gate gave way too soon.
  std::optional<double> time(const std::function<void()>& enqueue);

 private:
  Session& session_;
  cl_command_queue queue_ = session_.queue();
  Kind kind_ = Kind::kNone;
  std::optional<Handshaker> handshaker_;
};

}  // namespace clwitness::live
