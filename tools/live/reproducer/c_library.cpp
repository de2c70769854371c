#include "tools/live/reproducer/c_library.h"

#include "tools/live/driver/command_buffer.h"
#include "tools/live/driver/handshake.h"
#include "tools/live/reproducer/c_text.h"

namespace clwitness::live {
namespace {

constexpr std::string_view kPosixNow = R"(
static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}
)";

constexpr CSystem kLinuxC = {"-lOpenCL", "CLOCK_MONOTONIC_RAW",
                             "#define _DEFAULT_SOURCE\n#include <CL/{header}>\n#include <time.h>",
                             "\n#include <unistd.h>", kPosixNow};

constexpr CSystem kMacosC = {"-framework OpenCL", "CLOCK_MONOTONIC_RAW",
                             "#define CL_SILENCE_DEPRECATION\n#include <OpenCL/opencl.h>\n"
                             "#include <time.h>",
                             "\n#include <unistd.h>", kPosixNow};

constexpr CSystem kWindowsC = {"-lOpenCL", "QueryPerformanceCounter",
                               "#include <CL/{header}>\n#include <windows.h>",
                               "\n#define usleep(time) Sleep((time) / 1000)", R"(
static long long now(void) {
  LARGE_INTEGER count, rate;
  QueryPerformanceCounter(&count), QueryPerformanceFrequency(&rate);
  return (long long)(count.QuadPart * (1e9 / rate.QuadPart));
}
)"};

struct CFunction {
  std::string_view name;
  std::string_view code;
};

// Each may use those below it.
const CFunction kCFunctions[] = {
    {"enqueue_command_buffer", kCommandBufferInC},
    {"hold", kHoldInC},
    {"do_nothing", R"(
static void CL_CALLBACK do_nothing(void *arguments) { (void)arguments; }
)"},
    {"require_released", R"(
/* The command was queued before its call returned, and could not go on until it was released. */
static void require_released(struct command *c, int k) {
  long long span = c->counter[k] - c->counter[QUEUED], least = c->ready - c->returned;
  if (span < 0.99 * least - 2.0 * tick && accuse(c, QUEUED, c, k))
    printf("  That is %lld ns, but it waited for a user event for %lld ns.\n", span, least);
}
)"},
    {"require_room", R"(
static void require_room(struct command *a, struct command *work, struct command *b) {
  long long span = b->counter[END] - a->counter[END];
  long long took = work->counter[END] - work->counter[START];
  if (span + 2.0 * tick + 20000 < took / 2 && !one_batch(a, work) && accuse(a, END, b, END))
    printf("  That is %lld ns, but the %s between them took %lld ns.\n", span, work->name, took);
}
)"},
    {"one_batch", R"(
/* A driver may give all the commands of a batch the same START and END. */
static int one_batch(struct command *a, struct command *b) {
  return a->counter[START] == b->counter[START] && a->counter[END] == b->counter[END];
}
)"},
    {"require_order", R"(
static void require_order(struct command *a, int j, struct command *b, int k) {
  long long lead = a->counter[j] - b->counter[k];
  if (lead > (long long)resolution && accuse(a, j, b, k))
    printf("  The second must not come before the first, but does by %lld ns.\n", lead);
}
)"},
    {"compare", R"(
/* The span between two readings must fit the host's, give or take two ticks and 1% of drift. */
static void compare(struct command *a, int j, struct command *b, int k) {
  long long span = b->counter[k] - a->counter[j];
  long long least = earliest(b, k) - latest(a, j), most = latest(b, k) - earliest(a, j);
  double slack = 2.0 * tick + 0.01 * llabs(span < least ? least : most);
  if ((span < least - slack || span > most + slack) && accuse(a, j, b, k))
    printf("  The driver puts them %lld ns apart, the host %lld to %lld ns.\n", span, least, most);
}
)"},
    {"accuse", R"(
static long long earliest(struct command *c, int k) { return k >= END ? c->ready : c->entered; }
static long long latest(struct command *c, int k) { return k == QUEUED ? c->returned : c->done; }
static int accuse(struct command *a, int j, struct command *b, int k) {
  if (!(BLAMED >> k & 1 ? blame(b, k) : blame(a, j))) return 0;
  for (int i = 0; i < 2; i++, a = b, j = k)
    printf("%s: %s is %llu, between host times %lld and %lld\n", a->name, counter_names[j],
      (unsigned long long)a->counter[j], earliest(a, j) - all->entered, latest(a, j) - all->entered);
  return 1;
}
)"},
    {"blame", R"(
/* Counts a counter as wrong. Returns 1 if this is the first time for its place in the round. */
static int blame(struct command *c, int k) {
  static int shown[COMMANDS][5];
  if (!(BLAMED >> k & 1)) return 0;
  faults += !c->wrong, c->wrong |= 1 << k;
  return !shown[(c - all) % COMMANDS][k]++;
}
)"},
};

}  // namespace

const CSystem& c_system(os::System system) {
  return system == os::System::kWindows ? kWindowsC
         : system == os::System::kMacos ? kMacosC
                                        : kLinuxC;
}

std::string c_functions_for(std::string_view code) {
  std::string functions;
  for (const auto& [name, function] : kCFunctions) {
    if (mentions(code, name) || mentions(functions, name)) functions.insert(0, function);
  }
  return functions;
}

}  // namespace clwitness::live
