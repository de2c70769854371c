#pragma once

#include <nlohmann/json.hpp>

#include "tools/live/runner.h"

namespace clwitness {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Device, name, vendor, version, driver, platform,
                                   platform_version)
}

namespace clwitness::live {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Speed, ns_per_iteration, ns_per_work_item)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HandshakeSetup, memory, ns_per_turn, runs_beside_host)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LiveDevice, platform_index, device_index, number, has_namesake,
                                   identity, features, unwanted, max_work_group, max_local_size,
                                   speed, handshake)

inline std::string packed(const nlohmann::json& message) {
  std::string bytes;
  nlohmann::json::to_cbor(message, bytes);
  return bytes;
}

// A function that is given a session on a device, in a child process. Its other arguments and its
// answer travel as JSON. A constant of this type at namespace scope registers it.
template <auto Function>
class Job;

template <typename Answer, typename... Parameters, Answer (*Function)(Session&, Parameters...)>
class Job<Function> {
 public:
  explicit Job(const char* name, Recorder recorder = Recorder::kOff)
      : worker_(name, serve), recorder_(recorder) {}

  // It is stopped once it takes the runner's timeout longer than `planned`.
  JobResult<Answer> operator()(Runner& runner, const LiveDevice& device, Nanoseconds planned,
                               const std::decay_t<Parameters>&... arguments) const {
    const auto [run, bytes] = runner.in_child(
        worker_, recorder_, planned, packed(nlohmann::json::array({device, arguments...})));
    return {run,
            run.finished() ? nlohmann::json::from_cbor(bytes).template get<Answer>() : Answer()};
  }

 private:
  static std::string serve(const std::string& request) {
    const auto call = [](const LiveDevice& device, const auto&... arguments) {
      Session session(device);
      return packed(Function(session, arguments...));
    };
    using Arguments = std::tuple<LiveDevice, std::decay_t<Parameters>...>;
    const auto arguments = nlohmann::json::from_cbor(request).get<Arguments>();
    return std::apply(call, arguments);
  }

  Worker worker_;
  Recorder recorder_;
};

}  // namespace clwitness::live
