#include "tools/live/reproducer/c_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace clwitness::live {
namespace {

using Commands = std::vector<const Action*>;

auto fixed_body(std::string_view code) {
  return [code](const Plan& /*plan*/, const Speed& /*speed*/) { return std::string(code); };
}

std::string for_each_round(std::string_view comment, std::string_view lines) {
  return fmt::format(
      "  /* {} */\n  for (struct command *c = all; c < all + TOTAL; c += COMMANDS) {{\n{}  }}\n",
      comment, lines);
}

bool is_marker_or_barrier(const Action& action) {
  return action.type == kMarker || action.type == kBarrier;
}

CCheck check_for(const MissingCounter& /*missing*/) {
  return {.reading = R"(
        const cl_ulong untouched = *value = 0x5555555555555555;
        error = clGetEventProfilingInfo(b->event, CL_PROFILING_COMMAND_QUEUED + k, 8, value, NULL);
        if ((error || *value == untouched) && blame(b, k))
          printf("%s is complete, but the query of %s returns %d%s.\n", b->name, counter_names[k],
                 error, error ? "" : " and writes nothing");)"};
}

CCheck check_for(const RefusedProfiling& /*refused*/) {
  return {.opening = R"(
  clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &error);
  if (error != CL_SUCCESS) {
    printf("Creating a queue with CL_QUEUE_PROFILING_ENABLE gives error %d.\n", error);
    CREATE(clCreateCommandQueue(context, device, 0, &error));
    printf("Without the flag it succeeds.\n");
    return 1;
  })"};
}

CCheck check_for(const ChangedCounter& /*changed*/) {
  return {.reading = R"(
        unsigned long long again;
        CHECK(clGetEventProfilingInfo(b->event, CL_PROFILING_COMMAND_QUEUED + k, 8, value, NULL));
        CHECK(clGetEventProfilingInfo(b->event, CL_PROFILING_COMMAND_QUEUED + k, 8, &again, NULL));
        if (again != *value && accuse(b, k, b, k)) printf("  Asked again, it is %llu.\n", again);)"};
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

std::string dependency_body(const Plan& plan, const Speed& /*speed*/) {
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
  return for_each_round(
      "Nothing may start, and no marker or barrier may end, before what it waits for.", lines);
}

CCheck check_for(const WrongOrder& order) {
  if (order.reason != WrongOrder::Reason::kStates) {
    return {.body = dependency_body, .needs_work = true};
  }
  return {.body = fixed_body(
              R"(  /* A command is queued, submitted, started and ended, in that order. */
  for (struct command *c = all; c < all + TOTAL; c++)
    for (int j = QUEUED; j < COUNTERS; j++)
      for (int k = j + 1; k < COUNTERS; k++) require_order(c, j, c, k);
)"),
          .needs_work = true};
}

constexpr std::string_view kWindowBody =
    R"(  /* Compares each command with itself, with those just before, and with a few far back. */
  for (struct command *b = all; b < all + TOTAL; b++)
    for (int back = 0; back <= b - all; back += back < 8 * COMMANDS ? 1 : back / 4)
      for (int j = QUEUED; j < COUNTERS; j++)
        for (int k = back ? QUEUED : j + 1; k < COUNTERS; k++) compare(b - back, j, b, k);
)";

constexpr std::string_view kTimerBody =
    R"(  /* The device's timer must run on from the last command's counters, in the same timebase. */
  struct command timer = {.name = "clGetDeviceAndHostTimer"};
  cl_ulong host_time;
  timer.entered = now();
  if (strcmp(version, "OpenCL 2.1") >= 0 &&
      clGetDeviceAndHostTimer(device, &timer.counter[QUEUED], &host_time) == CL_SUCCESS)
    timer.returned = now(), compare(&timer, QUEUED, &all[TOTAL - 1], END);
)";

std::string user_event_body(const Plan& plan, const Speed& /*speed*/) {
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
  return for_each_round("A command cannot run before its user event is set.", lines);
}

CCheck check_for(const OutsideWindow& outside) {
  if (outside.after_user_event) return {.body = user_event_body, .needs_work = true};
  const bool of_timer = !outside.first.command || !outside.second.command;
  return {.body = fixed_body(of_timer ? kTimerBody : kWindowBody), .needs_work = true};
}

CCheck check_for(const FixedValue& /*fixed*/) {
  return {
      .body = fixed_body(
          R"(  /* Looks for 0, all ones or an earlier command's value, where no running clock could give it. */
  for (struct command *b = all + TOTAL - 1; b >= all; b--)
    for (int k = QUEUED; k < COUNTERS; k++)
      for (struct command *a = all; a < all + TOTAL && (BLAMED & ~b->wrong) >> k & 1; a++)
        if (b->counter[k] + 1 <= 1 || (a < b && a->counter[k] == b->counter[k])) compare(a, k, b, k);
)"),
      .needs_spread = true};
}

CCheck check_for(const DurationBelowBound& /*duration*/) {
  return {.body = fixed_body(R"(  for (struct command *c = all; c < all + TOTAL; c++) {
    long long span = c->counter[END] - c->counter[START];
    if (c->held && 1.01 * span + 2.0 * tick < c->held && accuse(c, START, c, END))
      printf("  That is %lld ns, but the host saw the kernel run for %lld ns.\n", span, c->held);
  }
  if (!handshakes) return fputs("No handshake worked on this device.\n", stderr), 2;
)"),
          .needs_work = true};
}

std::string busiest_queue_body(const Plan& plan, const Speed& /*speed*/) {
  const Commands commands = plan.commands();
  std::map<std::size_t, std::string> by_queue;
  std::string longest = "0";
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (!plan.queues[commands[i]->queue].in_order) continue;
    std::string& list = by_queue[commands[i]->queue];
    list += fmt::format("{}{}", list.empty() ? "" : ", ", i);
    if (list.size() > longest.size()) longest = list;
  }
  return fmt::format("  static const int in_line[] = {{{}}};\n", longest) +
         "  enum { LAST = sizeof in_line / sizeof *in_line - 1 };\n" +
         for_each_round("Commands of an in-order queue run one at a time, within the host's time.",
                        R"(    struct command *first = &c[in_line[0]], *last = &c[in_line[LAST]];
    long long sum = 0, host = last->done - first->entered;
    for (int i = 0; i <= LAST; i++)
      if (i == LAST || !one_batch(&c[in_line[i]], &c[in_line[i + 1]]))
        sum += c[in_line[i]].counter[END] - c[in_line[i]].counter[START];
    if (sum > 1.1 * host + 100000 + tick * (LAST + 1) && accuse(first, START, last, END))
      printf("  From one to the other, END - START adds up to %lld ns in %lld ns.\n", sum, host);
)");
}

CCheck check_for(const OverlappingWork& /*overlap*/) {
  return {.body = busiest_queue_body, .needs_work = true};
}

CCheck check_for(const UnexplainedWait& wait) {
  // Between what the faulty driver reported and what an honest one gives on a busy machine.
  const double share = std::clamp(
      2 * static_cast<double>(device_gap(wait.start.reading.value, wait.end.reading.value)) /
          static_cast<double>(std::max<std::int64_t>(wait.waited_ns, 1)),
      0.125, 0.625);
  const auto body = [share](const Plan& plan, const Speed& /*speed*/) {
    const Commands commands = plan.commands();
    const auto longest = std::ranges::max_element(commands, {}, &Action::duration);
    return fmt::format(
        R"(  /* Load can lengthen a wait, so the shortest counts, and at most the kernel's planned time. */
  long long shortest = {planned};
  for (struct command *c = all + {kernel}; c < all + TOTAL; c += COMMANDS)
    if (c->done - c->entered < shortest) shortest = c->done - c->entered;
  for (struct command *c = all + {kernel}; c < all + TOTAL && shortest > 1000000; c += COMMANDS) {{
    long long span = c->counter[END] - c->counter[START];
    if (span + 2.0 * tick < {share:.3} * (shortest - 500000) && accuse(c, START, c, END))
      printf("  That is %lld ns, but no launch took less than %lld ns.\n", span, shortest);
  }}
)",
        fmt::arg("kernel", longest - commands.begin()), fmt::arg("planned", (*longest)->duration),
        fmt::arg("share", share));
  };
  return {.body = body, .needs_work = true};
}

std::string markers_body(const Plan& plan, const Speed& /*speed*/) {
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
  return for_each_round("On an in-order queue, work lies between the markers around it.", lines);
}

CCheck check_for(const CloseMarkers& /*markers*/) {
  return {.body = markers_body, .needs_work = true};
}

CCheck check_for(const CoarseTick& /*tick*/) {
  return {.body = fixed_body(
              R"(  /* The greatest common divisor of many differences is the clock's real tick. */
  cl_ulong real = 0, differences = 0;
  for (struct command *c = all + 1; c < all + TOTAL; c++) {
    cl_ulong rest = llabs((long long)(c->counter[END] - c[-1].counter[END]));
    differences += rest != 0;
    for (cl_ulong next; rest != 0; real = rest, rest = next) next = real % rest;
  }
  if (differences >= 10 && real > 10 * resolution && accuse(all, END, all + TOTAL - 1, END))
    printf("  Every END is a multiple of %llu ns from the others; the resolution is %zu ns.\n",
           (unsigned long long)real, resolution);
)"),
          .needs_spread = true};
}

}  // namespace

CCheck c_check(const Contradiction& contradiction) {
  return std::visit([](const auto& kind) { return check_for(kind); }, contradiction);
}

}  // namespace clwitness::live
