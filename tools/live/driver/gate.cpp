#include "tools/live/driver/gate.h"

#include "tools/base/distribution.h"
#include "tools/live/driver/speed.h"
#include "tools/os/system.h"

namespace clwitness::live {

Gate::Gate(Session& session, cl_command_queue queue, const LiveDevice& device,
           const HandshakeSetup& setup)
    : session_(session), queue_(queue), setup_(setup), kind_(Kind::kNone) {
  if (setup.works() && handshaker_.emplace(session, queue, setup).has_memory()) {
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
    gate = launch(queue_, handshaker_->kernel(turns_for(0, setup_.ns_per_turn)));
    enqueue();
    const std::optional<Handshake> held = handshaker_->hold(queue_, nullptr, 0);
    opened = held ? held->running_until : 0;
  } else if (kind_ == Kind::kUserEvent) {
    gate = session_.create_user_event();
    require(CLWITNESS_CL(clEnqueueBarrierWithWaitList)(queue_, 1, &gate, nullptr), "hold a queue");
    enqueue();
    opened = os::host_clock_now();
    require(CLWITNESS_CL(clSetUserEventStatus)(gate, CL_COMPLETE), "set a user event");
  } else {
    enqueue();
  }
  require(CLWITNESS_CL(clFinish)(queue_), "wait for a kernel");
  const auto time = static_cast<double>(os::host_clock_now() - opened);
  if (gate != nullptr) CLWITNESS_CL(clReleaseEvent)(gate);
  return opened != 0 ? std::optional(time) : std::nullopt;
}

Slope measure_slope(Gate& gate, const std::function<void(std::size_t launches)>& enqueue,
                    const SlopeRequest& request) {
  const auto batch = [&](std::size_t launches) {
    if (request.prepare) request.prepare();
    return gate.time([&] { enqueue(launches); });
  };
  const std::uint64_t deadline = os::host_clock_now() + request.time_limit;
  Distribution extra;
  for (std::size_t pair = 0; pair < request.pairs; ++pair) {
    if (pair >= 3 && os::host_clock_now() > deadline) break;
    const std::optional<double> few = batch(request.few);
    const std::optional<double> many = batch(request.many);
    if (few && many) extra.add(nearest_integer(*many - *few));
  }
  const auto launches = static_cast<double>(request.many - request.few);
  return {static_cast<double>(extra.median()) / launches,
          static_cast<double>(extra.quantile(0.75) - extra.quantile(0.25)) / 2 / launches,
          extra.count()};
}

}  // namespace clwitness::live
