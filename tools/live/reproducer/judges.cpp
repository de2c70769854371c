#include "tools/live/reproducer/judges.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace clwitness::live {
namespace {

constexpr std::string_view kReadingThatMayFail = R"(
    const cl_ulong untouched = *value = 0x5555555555555555;
    error = clGetEventProfilingInfo(c->event, CL_PROFILING_COMMAND_QUEUED + k, 8, value, NULL);
    if ((error || *value == untouched) && !c->wrong++ && ++faults <= 3)
      printf("%s is complete, but the query of %s returns %d%s.\n", c->name, counter_names[k],
             error, error ? "" : " and writes nothing");)";

constexpr std::string_view kRefusalCheck = R"(
  clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &error);
  if (error != CL_SUCCESS) {
    printf("Creating a queue with CL_QUEUE_PROFILING_ENABLE gives error %d.\n", error);
    CREATE(clCreateCommandQueue(context, device, 0, &error));
    printf("Without the flag it succeeds.\n");
    return 1;
  })";

constexpr std::string_view kReadingTwice = R"(
    unsigned long long again;
    CHECK(clGetEventProfilingInfo(c->event, CL_PROFILING_COMMAND_QUEUED + k, 8, value, NULL));
    CHECK(clGetEventProfilingInfo(c->event, CL_PROFILING_COMMAND_QUEUED + k, 8, &again, NULL));
    if (again != *value && accuse(c, k, c, k)) printf("  Asked again, it is %llu.\n", again);)";

constexpr std::string_view kPlaceholderJudge = R"(
/* Looks for readings that are 0, all ones or equal, where no running clock could give that. */
static void judge(void) {
  for (struct command *b = all + TOTAL - 1; b >= all; b--)
    for (int k = QUEUED; k < COUNTERS; k++)
      for (struct command *a = all; a < all + TOTAL && !b->wrong; a++)
        if (b->counter[k] == a->counter[k] || b->counter[k] == 0 || b->counter[k] == CL_ULONG_MAX)
          compare(a, k, b, k);
}
)";

constexpr std::string_view kStaleJudge = R"(
/* Looks for a command that carries the very times of one that was over long before. */
static void judge(void) {
  for (struct command *b = all; b < all + TOTAL; b++)
    for (struct command *a = all; a < b && !b->wrong; a++)
      for (int k = COUNTERS - 1; k >= QUEUED; k--)
        if (b->counter[k] == a->counter[k] && b->counter[k] != 0) compare(a, k, b, k);
}
)";

constexpr std::string_view kOrderJudge = R"(
/* A command is queued, submitted, started and ended, in that order. */
static void judge(void) {
  for (struct command *c = all; c < all + TOTAL; c++)
    for (int j = QUEUED; j < COUNTERS; j++)
      for (int k = j + 1; k < COUNTERS; k++) require_order(c, j, c, k);
}
)";

constexpr std::string_view kNeighbourJudge = R"(
/* Compares the counters of each command with each other, and with those of the commands before. */
static void judge(void) {
  for (struct command *b = all; b < all + TOTAL; b++)
    for (int back = 0; back <= b - all && back <= 8 * COMMANDS; back++)
      for (int j = QUEUED; j < COUNTERS; j++)
        for (int k = back ? QUEUED : j + 1; k < COUNTERS; k++) compare(b - back, j, b, k);
}
)";

constexpr std::string_view kDependencyJudge = R"(
/* Nothing may start, and no marker or barrier may end, before what it waits for. */
static void judge(void) {
  for (struct command *c = all; c < all + TOTAL; c += COMMANDS) {
@  }
}
)";

constexpr std::string_view kRateJudge = R"(
/* Compares early commands with late ones: the longer the span, the plainer a wrong rate. */
static void judge(void) {
  for (struct command *a = all, *b = all + TOTAL - 1; a < b; a++, b--)
    for (int k = QUEUED; k < COUNTERS; k++) compare(a, k, b, k);
}
)";

constexpr std::string_view kTimebaseJudge = R"(
/* The device's timer must run on from the last command's counters, in the same timebase. */
static void judge(void) {
  struct command *last = &all[TOTAL - 1], timer = {.name = "clGetDeviceAndHostTimer"};
  cl_ulong host_time;
  if (strcmp(info(device, CL_DEVICE_VERSION), "OpenCL 2.1") < 0) return; /* it has no timer */
  timer.entered = now();
  if (clGetDeviceAndHostTimer(device, &timer.counter[QUEUED], &host_time) != CL_SUCCESS) return;
  timer.returned = now();
  compare(last, END, &timer, QUEUED);
}
)";

constexpr std::string_view kBillingJudge = R"(
/* Commands of an in-order queue run one at a time, so their durations fit in the host's time. */
static void judge(void) {
@  enum { LAST = sizeof in_line / sizeof *in_line - 1 };
  for (struct command *c = all; c < all + TOTAL; c += COMMANDS) {
    struct command *first = &c[in_line[0]], *last = &c[in_line[LAST]];
    long long sum = 0, host = last->done - first->entered;
    for (int i = 0; i <= LAST; i++) {
      const cl_ulong *counter = c[in_line[i]].counter;
      if (i == LAST || counter[END] != c[in_line[i + 1]].counter[END]) /* a batch counts once */
        sum += counter[END] - counter[START];
    }
    if (sum > 1.1 * host + 100000 + tick * (LAST + 1) && accuse(first, START, last, END))
      printf("  From one to the other, END - START adds up to %lld ns in %lld ns.\n", sum, host);
  }
}
)";

constexpr std::string_view kCollapseJudge = R"(
/* Load can lengthen every wait, but no device gets through a turn of the loop in half a ns. */
static void judge(void) {
@  long long shortest = all[kernel].done - all[kernel].entered;
  for (struct command *c = all + kernel; c < all + TOTAL; c += COMMANDS)
    if (c->done - c->entered < shortest) shortest = c->done - c->entered;
  for (struct command *c = all + kernel; c < all + TOTAL && shortest > 1000000; c += COMMANDS) {
    long long reported = c->counter[END] - c->counter[START], most = reported + 2 * tick;
    if (most < shortest / 8 && most < turns / 2 && accuse(c, START, c, END))
      printf("  That is %lld ns, but no launch took less than %lld ns.\n", reported, shortest);
  }
}
)";

constexpr std::string_view kResolutionJudge = R"(
/* The greatest common divisor of many differences is the step that the clock really takes. */
static void judge(void) {
  cl_ulong step = 0, differences = 0;
  for (struct command *c = all + 1; c < all + TOTAL; c++) {
    cl_ulong rest = llabs((long long)(c->counter[END] - c[-1].counter[END]));
    differences += rest != 0;
    for (cl_ulong next; rest != 0; step = rest, rest = next) next = step % rest;
  }
  if (differences >= 10 && step > 10 * resolution && accuse(all, END, all + TOTAL - 1, END))
    printf("  Every END is a multiple of %llu ns from the others; the resolution is %zu ns.\n",
           (unsigned long long)step, resolution);
}
)";

bool is_marker_or_barrier(const Action& action) {
  return action.type == kMarker || action.type == kBarrier;
}

bool waits_directly(const Action& later, const Action& earlier) {
  return std::ranges::count(later.events, earlier.id) > 0 ||
         (is_marker_or_barrier(later) && later.events.empty() && later.queue == earlier.queue);
}

// The counters of markers and barriers have no defined meaning, so nothing is held to them.
bool must_follow(const std::vector<const Action*>& commands, std::size_t later,
                 std::size_t earlier) {
  const auto holds_back = [&](const Action* between) {
    return between->type == kBarrier && between->queue == commands[later]->queue &&
           waits_directly(*between, *commands[earlier]);
  };
  return !is_marker_or_barrier(*commands[earlier]) &&
         (waits_directly(*commands[later], *commands[earlier]) ||
          std::any_of(&commands[earlier + 1], &commands[later], holds_back));
}

std::string dependency_lines(const Plan& plan, const Speed& /*speed*/) {
  const std::vector<const Action*> commands = plan.commands();
  std::string lines;
  for (std::size_t b = 0; b < commands.size(); ++b) {
    const char* counter = is_marker_or_barrier(*commands[b]) ? "END" : "START";
    for (std::size_t a = 0; a < b; ++a) {
      if (!must_follow(commands, b, a)) continue;
      lines += fmt::format("    require_order(&c[{}], END, &c[{}], {});\n", a, b, counter);
    }
    const auto is_gate = [&](const Action& action) {
      return action.kind == Action::Kind::kCreateUserEvent &&
             std::ranges::count(commands[b]->events, action.id) > 0;
    };
    if (std::ranges::any_of(plan.actions, is_gate)) {
      lines += fmt::format("    require_held(&c[{}], {});\n", b, counter);
    }
  }
  return lines;
}

std::string busiest_queue_lines(const Plan& plan, const Speed& /*speed*/) {
  const std::vector<const Action*> commands = plan.commands();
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

std::string longest_kernel_lines(const Plan& plan, const Speed& speed) {
  const std::vector<const Action*> commands = plan.commands();
  const auto longest = std::ranges::max_element(commands, {}, &Action::duration);
  return fmt::format("  const long long kernel = {}, turns = {};\n", longest - commands.begin(),
                     speed.iterations(**longest));
}

constexpr Judge kJudges[] = {
    {.rule = "counter-unavailable", .reading = kReadingThatMayFail, .opening = kRefusalCheck},
    {.rule = "counter-placeholder", .code = kPlaceholderJudge, .needs_spread = true},
    {.rule = "counter-order", .code = kOrderJudge, .needs_work = true},
    {.rule = "counter-stale", .code = kStaleJudge, .reading = kReadingTwice, .needs_spread = true},
    {.rule = "outside-host-window", .code = kNeighbourJudge, .needs_work = true},
    {.rule = "dependency-order",
     .code = kDependencyJudge,
     .plan_lines = dependency_lines,
     .needs_work = true},
    {.rule = "clock-rate", .code = kRateJudge, .needs_spread = true},
    {.rule = "clock-step", .code = kNeighbourJudge},
    {.rule = "clock-stops-when-idle", .code = kNeighbourJudge},
    {.rule = "timer-timebase", .code = kTimebaseJudge},
    {.rule = "wait-billed-as-work",
     .code = kBillingJudge,
     .plan_lines = busiest_queue_lines,
     .needs_work = true},
    {.rule = "duration-collapsed",
     .code = kCollapseJudge,
     .plan_lines = longest_kernel_lines,
     .needs_work = true},
    {.rule = "resolution-untrue", .code = kResolutionJudge, .needs_spread = true},
};

}  // namespace

const Judge* find_judge(std::string_view rule) {
  const Judge* found = std::ranges::find(kJudges, rule, &Judge::rule);
  return found != std::end(kJudges) ? found : nullptr;
}

}  // namespace clwitness::live
