#pragma once

#include <optional>
#include <string_view>

#include "tools/live/driver/session.h"
#include "tools/live/driver/synthetic_kernels.h"
#include "tools/trace/handshakes.h"

// A handshake gives a lower bound on a kernel's duration that owes nothing to the counters. The
// kernel raises a flag, and runs until the host answers. If the answer comes back, the kernel was
// running when the host saw the flag and when it answered. That follows from cause and effect,
// whatever the memory model promises. If the answer does not come back, nothing is shown.
namespace clwitness::live {

// A kind of memory that the host and a running kernel may both be able to see.
struct SharedMemory {
  std::string_view name;
  Feature needs;
  bool mapped;  // which takes a command
  MemoryObject (*create)(Session& session);
};

const SharedMemory& shared_memory(const HandshakeSetup& setup);

// How long the kernel must be ready to wait when the host means to answer after `hold`.
constexpr Nanoseconds handshake_patience(Nanoseconds hold) { return 2 * hold + 50 * kMillisecond; }

// The host's side.
class Handshaker {
 public:
  // Throws when the driver has no such memory.
  Handshaker(Session& session, cl_command_queue queue, const HandshakeSetup& setup);

  bool flag_is_raised() const;

  // The kernel, set up for its next launch. It gives up after so many turns of its loop.
  cl_kernel kernel(std::uint32_t turns);

  // Keeps the kernel that was just enqueued running for `hold`, and waits for its end.
  std::optional<Handshake> hold(cl_command_queue queue, cl_event event, Nanoseconds hold);

 private:
  cl_kernel kernel_;
  volatile cl_uint* words_;
  cl_uint ticket_ = 0;  // new for each launch
};

// Tries each kind of shared memory.
HandshakeSetup find_handshake(const LiveDevice& device, const Speed& speed);

}  // namespace clwitness::live
