#pragma once

#include <fmt/core.h>

#include <string>

#include "tools/live/opencl.h"
#include "tools/live/plan.h"

namespace clwitness::live {

using enum Step::Kind;

// Three queues, the last out of order, and two buffers.
inline Plan blank_plan() {
  const PlanMemory buffer = {.flags = CL_MEM_READ_WRITE, .extent = {1024, 1, 1}};
  return {.queues = {{}, {}, {.in_order = false}}, .memory = {buffer, buffer}};
}

// Such as "MARKER@0 finish@0 pause".
inline std::string outline(const Plan& plan) {
  constexpr const char* kKinds[] = {"", "flush", "finish", "wait", "pause", "create", "set"};
  std::string text;
  for (const Step& step : plan.steps) {
    if (!text.empty()) text += ' ';
    text += step.is_command() ? short_type_name(step.type) : kKinds[static_cast<int>(step.kind)];
    if (step.kind <= kFinish) text += fmt::format("@{}", step.queue);
  }
  return text;
}

}  // namespace clwitness::live
