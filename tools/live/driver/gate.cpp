#include "tools/live/driver/gate.h"

#include "tools/os/system.h"

namespace clwitness::live {

Gate::Gate(Session& session, const HandshakeSetup& setup) : session_(session) {
  const LiveDevice& device = session.device();
  if (setup.works() && handshaker_.emplace(session, queue_, setup).has_memory()) {
    kind_ = Kind::kKernel;
  } else if (setup.runs_beside_host && device.has(Feature::kUserEvents) &&
             device.has(Feature::kOpenCl12)) {
    kind_ = Kind::kUserEvent;
  }
}

std::optional<double> Gate::time(const std::function<void()>& enqueue) {
  cl_event gate = nullptr;
  std::uint64_t opened = os::host_clock_now();
  if (kind_ == Kind::kKernel) {
    gate = launch(queue_, handshaker_->kernel_for(0));
    enqueue();
    const std::optional<Handshake> held = handshaker_->hold(queue_, nullptr, 0);
    opened = held ? held->running_until : 0;
  } else if (kind_ == Kind::kUserEvent) {
    gate = session_.create_user_event();
    require(CLWITNESS_CL(clEnqueueBarrierWithWaitList)(queue_, 1, &gate, nullptr), "hold a queue");
    enqueue();
    opened = os::host_clock_now();
    set_user_event(gate, CL_COMPLETE);
  } else {
    enqueue();
  }
  finish(queue_);
  const auto time = static_cast<double>(os::host_clock_now() - opened);
  if (gate != nullptr) CLWITNESS_CL(clReleaseEvent)(gate);
  return opened != 0 ? std::optional(time) : std::nullopt;
}

}  // namespace clwitness::live
