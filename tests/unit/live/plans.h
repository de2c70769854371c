#pragma once

#include <fmt/core.h>

#include <string>

#include "tools/live/driver/opencl.h"
#include "tools/live/plan/plan.h"

namespace clwitness::live {

using enum Action::Kind;

// Three queues, the last out of order, and two buffers.
inline Plan blank_plan() {
  const PlanMemory buffer = {.flags = CL_MEM_READ_WRITE, .extent = {1024, 1, 1}};
  return {.queues = {{}, {}, {.in_order = false}}, .memory = {buffer, buffer}};
}

// Such as "MARKER@0 finish@0 pause".
inline std::string outline(const Plan& plan) {
  constexpr const char* kKinds[] = {"", "flush", "finish", "wait", "pause", "create", "set"};
  std::string text;
  for (const Action& action : plan.actions) {
    if (!text.empty()) text += ' ';
    text +=
        action.is_command() ? short_type_name(action.type) : kKinds[static_cast<int>(action.kind)];
    if (action.kind <= kFinish) text += fmt::format("@{}", action.queue);
  }
  return text;
}

}  // namespace clwitness::live
