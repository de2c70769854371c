#pragma once

#include <functional>
#include <optional>

#include "tools/live/driver/handshake.h"

// Times work by the host's clock alone. Commands pile up behind a gate, so enqueueing them costs
// nothing, and the difference between two batches removes the cost of the wait. All calls OpenCL.
namespace clwitness::live {

class Gate {
 public:
  enum class Kind : std::uint8_t {
    kNone,       // the driver runs commands as they come, so enqueueing is timed too
    kUserEvent,  // a driver may hold the commands on the host, so submitting is timed too
    kKernel,     // one that runs until the host answers
  };

  // The best kind that `setup`, from find_handshake, allows. The queue must be in order.
  Gate(Session& session, cl_command_queue queue, const LiveDevice& device,
       const HandshakeSetup& setup);

  Kind kind() const { return kind_; }

  // Nanoseconds from opening the gate until all that `enqueue` put behind it has finished. Absent
  // if the gate gave way too soon.
  std::optional<double> time(const std::function<void()>& enqueue);

 private:
  Session& session_;
  cl_command_queue queue_;
  HandshakeSetup setup_;
  Kind kind_;
  std::optional<Handshaker> handshaker_;
};

// The cost of one more launch, in nanoseconds.
struct Slope {
  double cost = 0;   // the median over pairs of batches
  double error = 0;  // half the range between the quartiles
  std::size_t pairs = 0;
};

struct SlopeRequest {
  std::size_t few = 20;
  std::size_t many = 120;
  std::size_t pairs = 15;
  Nanoseconds time_limit = kSecond;  // after which three pairs are enough
  std::function<void()> prepare;     // before each batch, and not timed
};

// `enqueue` makes that many launches. No pairs if the gate never held.
Slope measure_slope(Gate& gate, const std::function<void(std::size_t launches)>& enqueue,
                    const SlopeRequest& request = {});

}  // namespace clwitness::live
