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

// The flag, the answer and its copy have a cache line each. `turns` bounds the wait.
inline constexpr std::string_view kHandshakeKernelSource =
    "kernel void handshake(volatile global uint *words, uint turns, uint ticket) {\n"
    "  for (words[0] = ticket; turns > 0 && words[32] != ticket; turns--) {}\n"
    "  words[64] = words[32];\n"
    "}";

// A kind of memory that the host and a running kernel may both be able to see.
struct SharedMemory {
  std::string_view name;
  Feature needs;
  bool mapped;  // which takes a command
  // Makes a page of it the kernel's first argument. Null if the driver has none.
  void* (*attach)(Session& session, cl_command_queue queue, cl_kernel kernel);
  // The same for a reproducer: statements that make the buffer `page`, or set the pointer `shared`,
  // or both.
  std::string_view c_attach;
};

// The setup must be one that works.
const SharedMemory& shared_memory(const HandshakeSetup& setup);

// How long the kernel must be ready to wait when the host means to answer after `hold`.
constexpr Nanoseconds handshake_patience(Nanoseconds hold) { return 2 * hold + 50 * kMillisecond; }

std::uint32_t turns_for(Nanoseconds hold, double ns_per_turn);

// The host's side.
class Handshaker {
 public:
  Handshaker(Session& session, cl_command_queue queue, const HandshakeSetup& setup);

  bool has_memory() const { return words_ != nullptr; }
  bool flag_is_raised() const;

  // The kernel, set up for its next launch.
  cl_kernel kernel(std::uint32_t turns);

  // Keeps the kernel that was just enqueued running for `hold`, and waits for its end. Without
  // an event it waits for the whole queue.
  std::optional<Handshake> hold(cl_command_queue queue, cl_event event, Nanoseconds hold);

 private:
  cl_kernel kernel_;
  volatile cl_uint* words_;
  cl_uint ticket_ = 0;  // new for each launch
};

// Tries each kind of shared memory. Calls OpenCL.
HandshakeSetup find_handshake(Session& session, cl_command_queue queue, const LiveDevice& device,
                              const Speed& speed);

}  // namespace clwitness::live
