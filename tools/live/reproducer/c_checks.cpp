#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tools/live/reproducer/c_source.h"

namespace clwitness::live {
namespace {

using Commands = std::vector<const Action*>;

bool is_marker_or_barrier(const Action& action) {
  return action.type == kMarker || action.type == kBarrier;
}

bool waits_directly(const Action& later, const Action& earlier) {
  return std::ranges::count(later.events, earlier.id) > 0 ||
         (is_marker_or_barrier(later) && later.events.empty() && later.queue == earlier.queue);
}

// The counters of markers and barriers have no defined meaning, so nothing is held to them.
bool must_follow(const Commands& commands, std::size_t later, std::size_t earlier) {
  const auto holds_back = [&](const Action* between) {
    return between->type == kBarrier && between->queue == commands[later]->queue &&
           waits_directly(*between, *commands[earlier]);
  };
  return !is_marker_or_barrier(*commands[earlier]) &&
         (waits_directly(*commands[later], *commands[earlier]) ||
          std::any_of(&commands[earlier + 1], &commands[later], holds_back));
}

std::string dependency_lines(const Plan& plan) {
  const Commands commands = plan.commands();
  std::string lines;
  for (std::size_t b = 0; b < commands.size(); ++b) {
    for (std::size_t a = 0; a < b; ++a) {
      if (!must_follow(commands, b, a)) continue;
      lines += fmt::format(
          "    if (!one_batch(&c[{0}], &c[{1}])) require_order(&c[{0}], END, &c[{1}], {2});\n", a,
          b, is_marker_or_barrier(*commands[b]) ? "END" : "START");
    }
  }
  return lines;
}

std::string user_event_lines(const Plan& plan) {
  const Commands commands = plan.commands();
  std::string lines;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const auto is_gate = [&](const Action& action) {
      return action.kind == Action::Kind::kCreateUserEvent &&
             std::ranges::count(commands[i]->events, action.id) > 0;
    };
    if (std::ranges::none_of(plan.actions, is_gate)) continue;
    lines += fmt::format("    require_released(&c[{}], {});\n", i,
                         is_marker_or_barrier(*commands[i]) ? "END" : "START");
  }
  return lines;
}

std::string busiest_queue_lines(const Plan& plan) {
  const Commands commands = plan.commands();
  std::map<std::size_t, std::string> by_queue;
  std::string longest = "0";
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (!plan.queues[commands[i]->queue].in_order) continue;
    std::string& list = by_queue[commands[i]->queue];
    list += fmt::format("{}{}", list.empty() ? "" : ", ", i);
    if (list.size() > longest.size()) longest = list;
  }
  return fmt::format("  static const int in_line[] = {{{}}};\n", longest);
}

std::string marker_lines(const Plan& plan) {
  const Commands commands = plan.commands();
  struct Interval {
    std::size_t marker;
    std::optional<std::size_t> longest_work;
  };
  std::map<std::size_t, Interval> open;  // by queue
  std::string lines;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (!plan.queues[commands[i]->queue].in_order) continue;
    const auto interval = open.find(commands[i]->queue);
    if (is_marker_or_barrier(*commands[i])) {
      if (interval != open.end() && interval->second.longest_work) {
        lines += fmt::format("    require_room(&c[{}], &c[{}], &c[{}]);\n", interval->second.marker,
                             *interval->second.longest_work, i);
      }
      open[commands[i]->queue] = {i};
    } else if (interval != open.end()) {
      std::optional<std::size_t>& work = interval->second.longest_work;
      if (!work || commands[i]->expected_time() > commands[*work]->expected_time()) work = i;
    }
  }
  return lines;
}

CCheck check_for(const MissingCounter& /*missing*/) { return {"answers"}; }
CCheck check_for(const RefusedProfiling& /*refused*/) { return {"profiling_flag"}; }
CCheck check_for(const ChangedCounter& /*changed*/) { return {"second_answers"}; }
CCheck check_for(const FixedValue& /*fixed*/) { return {"fixed_values", Need::kSpread}; }
CCheck check_for(const CoarseTick& /*tick*/) { return {"coarse_clock", Need::kSpread}; }
CCheck check_for(const DurationBelowBound& /*duration*/) { return {"handshakes", Need::kWork}; }
CCheck check_for(const CloseMarkers& /*markers*/) { return {"markers", Need::kWork, marker_lines}; }

CCheck check_for(const OverlappingWork& /*overlap*/) {
  return {"overlap", Need::kWork, busiest_queue_lines};
}

CCheck check_for(const WrongOrder& order) {
  if (order.reason == WrongOrder::Reason::kStates) return {"states", Need::kWork};
  return {"dependencies", Need::kWork, dependency_lines};
}

CCheck check_for(const OutsideWindow& outside) {
  if (outside.after_user_event) return {"user_events", Need::kWork, user_event_lines};
  return {outside.first.command && outside.second.command ? "windows" : "timer", Need::kWork};
}

CCheck check_for(const UnexplainedWait& wait) {
  // Between what the faulty driver reported and what an honest one gives on a busy machine.
  const double share = std::clamp(
      2 * static_cast<double>(device_gap(wait.start.reading.value, wait.end.reading.value)) /
          static_cast<double>(std::max<std::int64_t>(wait.waited_ns, 1)),
      0.125, 0.625);
  const auto lines = [share](const Plan& plan) {
    const Commands commands = plan.commands();
    const auto longest = std::ranges::max_element(commands, {}, &Action::duration);
    return fmt::format(
        "  const long long longest = {}, planned = {};\n  const double share = {:.3};\n",
        longest - commands.begin(), (*longest)->duration, share);
  };
  return {"waits", Need::kWork, lines};
}

}  // namespace

CCheck c_check(const Contradiction& contradiction) {
  return std::visit([](const auto& kind) { return check_for(kind); }, contradiction);
}

}  // namespace clwitness::live
