#pragma once

#include <nlohmann/json.hpp>

#include "tools/live/driver/executor.h"
#include "tools/live/probe/launch_cost.h"

// All that travels to a child process and back.
namespace clwitness {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Device, name, vendor, version, driver, platform,
                                   platform_version)
}

namespace clwitness::live {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HandshakeSetup, memory, ns_per_turn, runs_beside_host)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LiveDevice, platform_index, device_index, number, has_namesake,
                                   identity, features, unwanted, max_work_group, max_local_size,
                                   handshake)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Speed, ns_per_iteration, ns_per_work_item)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Refusal, count, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Execution, rounds, refusals)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchCost, clock, launches, duration, cost, split,
                                   before_first_instruction, after_last_instruction)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Repetition, rounds, duration)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanQueue, in_order)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanMemory, kind, flags, extent, pixel_bytes)

auto action_fields(auto& action) {
  auto& [kind, type, queue, events, memory, extent, local_size, blocking, handshake, flags,
         duration, id] = action;
  return std::tie(kind, type, queue, events, memory, extent, local_size, blocking, handshake, flags,
                  duration, id);
}

// Packed, since a tree of objects for the longest plan would take hundreds of megabytes.
inline void to_json(nlohmann::json& json, const Action& action) {
  json = nlohmann::json::binary(nlohmann::json::to_cbor(action_fields(action)));
}

inline void from_json(const nlohmann::json& json, Action& action) {
  // As text, because libc++ has no character traits for unsigned bytes.
  const auto& bytes = json.get_binary();
  const nlohmann::json values = nlohmann::json::from_cbor(std::string(bytes.begin(), bytes.end()));
  auto value = values.begin();
  std::apply([&](auto&... field) { ((value++)->get_to(field), ...); }, action_fields(action));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, queues, memory, actions)

}  // namespace clwitness::live
