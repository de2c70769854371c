#include "tools/live/reproducer/c_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/live/command_buffer.h"
#include "tools/live/reproducer/c_calls.h"
#include "tools/live/reproducer/c_text.h"
#include "tools/live/reproducer/judges.h"

namespace clwitness::live {
namespace {

constexpr std::string_view kCHead =
    R"(/* {signature} to show the profiling fault "{rule}", as seen on
 * {device}, driver {driver}.
 * Build with `cc {file} -lOpenCL`. An argument picks the device by a part of its name.
 * Exits with 1 when the fault shows, with 0 when it does not, and with 2 on an error. */
#define _DEFAULT_SOURCE
#define CL_TARGET_OPENCL_VERSION {version}
#include <CL/{header}>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
{unistd}
#define CHECK(call) (error = call, check(NULL, #call))
#define CREATE(call) check(call, #call)
#define ENQUEUE(c, type, call) (c.name = type, c.entered = now(), CHECK(call), c.returned = now())

enum {{ ROUNDS = {rounds}, COMMANDS = {commands}, TOTAL = ROUNDS * COMMANDS }};
enum {{ QUEUED, SUBMIT, START, END, {complete}COUNTERS }};
static const char *counter_names[] = {{"QUEUED", "SUBMIT", "START", "END", "COMPLETE"}};
static struct command {{
  const char *name;
  cl_event event;
  cl_ulong counter[COUNTERS];
  long long entered, returned, done; /* host time around the enqueue call, and after the wait */
{released}  int wrong;
}} all[TOTAL];
static cl_device_id device;
static cl_int error, faults;
{tick})";

constexpr std::string_view kCReleased =
    "  long long released; /* just before its user event is set */\n";
constexpr std::string_view kCResolution = "static size_t resolution;\n";
constexpr std::string_view kCTick =
    "static size_t resolution, tick = 10000000; /* as advertised, and the least step seen */\n";

constexpr std::string_view kCBasics = R"(
static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void *check(void *result, const char *call) {
  if (error == CL_SUCCESS) return result;
  fprintf(stderr, "Error %d from %s\n", error, call);
  exit(2);
}

static const char *info(cl_device_id of, cl_device_info name) {
  static char text[1024];
  return clGetDeviceInfo(of, name, sizeof text, text, NULL) == CL_SUCCESS ? text : "";
}

static cl_int pick_device(const char *name) {
  cl_platform_id platforms[64];
  cl_device_id devices[64];
  cl_uint platform_count, count;
  CHECK(clGetPlatformIDs(64, platforms, &platform_count));
  for (cl_uint p = 0; p < platform_count; p++)
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count) == CL_SUCCESS)
      for (cl_uint d = 0; d < count; d++)
        if (strstr(info(device = devices[d], CL_DEVICE_NAME), name)) return CL_SUCCESS;
  return CL_DEVICE_NOT_FOUND;
}
)";

struct CFunction {
  std::string_view name;
  std::string_view code;
};

// Each may use those below it. A reproducer holds only the ones that it needs.
constexpr CFunction kCFunctions[] = {
    {"do_nothing", R"(
static void CL_CALLBACK do_nothing(void *arguments) { (void)arguments; }
)"},
    {"require_held", R"(
/* The command was queued before its call returned, and could not go on until it was released. */
static void require_held(struct command *c, int k) {
  long long span = c->counter[k] - c->counter[QUEUED], held = c->released - c->returned;
  if (span < 0.99 * held - 2.0 * tick && accuse(c, QUEUED, c, k))
    printf("  That is %lld ns, but a user event held it for at least %lld ns.\n", span, held);
}
)"},
    {"require_order", R"(
/* Two commands with the same START and END were timed as one batch, which is allowed. */
static void require_order(struct command *a, int j, struct command *b, int k) {
  long long span = b->counter[k] - a->counter[j];
  int batch = a != b && !memcmp(&a->counter[START], &b->counter[START], 2 * sizeof(cl_ulong));
  if (span < -1.0 * resolution && !batch && accuse(a, j, b, k))
    printf("  The second must not come before the first, but does by %lld ns.\n", -span);
}
)"},
    {"compare", R"(
/* The span between two readings must fit the host's, give or take two ticks and 1% of drift. */
static void compare(struct command *a, int j, struct command *b, int k) {
  long long span = b->counter[k] - a->counter[j];
  long long least = b->entered - latest(a, j), most = latest(b, k) - a->entered;
  double slack = 2.0 * tick + 0.01 * llabs(span < least ? least : most);
  if ((span < least - slack || span > most + slack) && accuse(a, j, b, k))
    printf("  The driver puts them %lld ns apart, the host %lld to %lld ns.\n", span, least, most);
}
)"},
    {"accuse", R"(
static long long latest(struct command *c, int k) { return k == QUEUED ? c->returned : c->done; }

static void show(struct command *c, int k) {
  printf("%s: %s is %llu, between host times %lld and %lld\n", c->name, counter_names[k],
         (unsigned long long)c->counter[k], c->entered - all->entered, latest(c, k) - all->entered);
}

/* Counts `b` as wrong. The first few times, it shows both readings and returns 1. */
static int accuse(struct command *a, int j, struct command *b, int k) {
  if (b->wrong++ || ++faults > 3) return 0;
  if (a != b || j != k) show(a, j);
  show(b, k);
  return 1;
}
)"},
};

constexpr std::string_view kCUsualReading = R"(
    CHECK(clGetEventProfilingInfo(c->event, CL_PROFILING_COMMAND_QUEUED + k, 8, value, NULL));)";

constexpr std::string_view kCTickUpdate = R"(
    if (*value != previous && *value - previous < tick) tick = *value - previous;
    previous = *value;)";

constexpr std::string_view kCReader = R"(
static void read_counters(struct command *c) {{{previous}
  for (int k = QUEUED; k < COUNTERS; k++) {{
    cl_ulong *value = &c->counter[k];{reading}{tick_update}
  }}
  CHECK(clReleaseEvent(c->event));
}}
)";

constexpr std::string_view kCMain = R"(
int main(int argc, char **argv) {{
  if (argc > 1 || pick_device({device}) != CL_SUCCESS)
    CHECK(pick_device(argc > 1 ? argv[1] : ""));
  printf("Device: %s\n", info(device, CL_DEVICE_NAME));
{version_check}  cl_context context = CREATE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));{opening}
{setup}
  for (struct command *c = all; c < all + TOTAL; c += COMMANDS) {{
{round}    for (int i = 0; i < COMMANDS; i++) read_counters(&c[i]);
  }}

{judging}  printf("The fault shows in %d of %d commands.\n", faults, TOTAL);
  return faults > 0;
}}
)";

constexpr std::string_view kCVersionCheck =
    "  CHECK(strcmp(info(device, CL_DEVICE_VERSION), \"OpenCL 2\") < 0 ? CL_INVALID_DEVICE : 0);\n";

constexpr std::string_view kCResolutionQuery =
    "  clGetDeviceInfo(device, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof(size_t), &resolution, "
    "0);\n";

std::string_view only_if(bool condition, std::string_view text) { return condition ? text : ""; }

// judge() and the functions that it, or the code in `users`, calls.
std::string c_functions(const Judge& judge, const Case& fault, const std::string& users) {
  std::string code(judge.code);
  if (judge.plan_lines != nullptr) {
    code.replace(code.find('@'), 1, judge.plan_lines(fault.shrunk.plan, fault.speed));
  }
  if (mentions(users, "enqueue_command_buffer")) code.insert(0, kCommandBufferInC);
  for (const auto& [name, function] : kCFunctions) {
    if (mentions(code, name) || mentions(users, name)) code.insert(0, function);
  }
  return code;
}

// Devices before OpenCL 2.0 lack COMPLETE, so it is read only when it alone is at fault.
bool needs_complete(const Finding& finding) {
  return finding.counters == std::vector{kComplete} ||
         (finding.rule == "counter-order" && std::ranges::count(finding.counters, kComplete) > 0 &&
          std::ranges::count(finding.counters, kStart) == 0);
}

// Settles which parts a reproducer needs, and puts them together.
class CSource {
 public:
  explicit CSource(const Case& fault)
      : fault_(fault),
        judge_(*find_judge(fault.finding().rule)),
        calls_(c_calls(fault.shrunk.plan, fault.speed)),
        functions_(c_functions(judge_, fault, calls_.round + std::string(judge_.reading))),
        complete_(needs_complete(fault.finding())) {}

  std::string text() const {
    return fmt::format("{}{}{}{}{}", head(), kCBasics, functions_, reader(), main());
  }

 private:
  bool uses(std::string_view identifier) const {
    return mentions(functions_ + calls_.setup + calls_.round, identifier);
  }
  bool needs_opencl_2() const { return complete_ || uses("clSVMAlloc"); }

  std::string head() const {
    const bool recent = needs_opencl_2() || uses("clGetDeviceAndHostTimer") || uses("KHR");
    return fmt::format(
        kCHead, fmt::arg("signature", kSignature), fmt::arg("rule", judge_.rule),
        fmt::arg("device", c_comment_text(fault_.device.name)),
        fmt::arg("driver", c_comment_text(fault_.device.driver)),
        fmt::arg("file", c_comment_text(fault_.file_name)),
        fmt::arg("version", recent ? "300\n#define CL_USE_DEPRECATED_OPENCL_1_2_APIS" : "120"),
        fmt::arg("header", uses("KHR") ? "cl_ext.h" : "cl.h"), fmt::arg("rounds", fault_.rounds()),
        fmt::arg("commands", fault_.shrunk.plan.commands().size()),
        fmt::arg("unistd", only_if(uses("usleep"), "#include <unistd.h>\n")),
        fmt::arg("complete", only_if(complete_, "COMPLETE, ")),
        fmt::arg("released", only_if(uses("released"), kCReleased)),
        fmt::arg("tick", uses("tick") ? kCTick : only_if(uses("resolution"), kCResolution)));
  }

  std::string reader() const {
    return fmt::format(
        kCReader, fmt::arg("previous", only_if(uses("tick"), "\n  static cl_ulong previous;")),
        fmt::arg("reading", judge_.reading.empty() ? kCUsualReading : judge_.reading),
        fmt::arg("tick_update", only_if(uses("tick"), kCTickUpdate)));
  }

  std::string main() const {
    std::string judging(only_if(uses("tick") || uses("resolution"), kCResolutionQuery));
    judging += only_if(uses("tick"), "  if (tick < resolution) tick = resolution;\n");
    judging += only_if(uses("judge"), "  judge();\n");
    return fmt::format(kCMain, fmt::arg("device", c_string(fault_.device.name)),
                       fmt::arg("version_check", only_if(needs_opencl_2(), kCVersionCheck)),
                       fmt::arg("opening", judge_.opening), fmt::arg("setup", calls_.setup),
                       fmt::arg("round", calls_.round), fmt::arg("judging", judging));
  }

  const Case& fault_;
  const Judge& judge_;
  CCalls calls_;
  std::string functions_;
  bool complete_;
};

}  // namespace

// Twice what the fault was seen in, for a faster machine or a little less luck.
std::uint64_t Case::rounds() const {
  return std::max<std::uint64_t>(2 * shrunk.sighting.rounds, 4);
}

std::string c_source(const Case& fault) { return CSource(fault).text(); }

}  // namespace clwitness::live
