#include "tools/live/reproducer/c_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/check/rule_pages.h"
#include "tools/live/reproducer/c_calls.h"
#include "tools/live/reproducer/c_checks.h"
#include "tools/live/reproducer/c_library.h"
#include "tools/live/reproducer/c_text.h"

namespace clwitness::live {
namespace {

constexpr std::string_view kCHead =
    R"(/* {signature} to show the profiling fault "{rule}", as seen on
 * {device}, driver {driver}.
 * Build: cc {file} {link_flags}. Arguments pick the device, by parts of its name or platform's name.
 * Exits with 1 when the fault shows, with 0 when it does not, and with 2 on an error. */
#define CL_TARGET_OPENCL_VERSION {version}
{includes}{sleep}
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define CHECK(call) (error = call, check(NULL, #call))
#define CREATE(call) check(call, #call)
#define ENQUEUE(c, t, f) (c.name = t, c.ready = c.entered = now(), CHECK(f), c.returned = now())

enum {{ ROUNDS = {rounds}, COMMANDS = {commands}, TOTAL = ROUNDS * COMMANDS }};
enum {{ QUEUED, SUBMIT, START, END, COMPLETE, BLAMED = {blamed} }};
{names}static struct command {{
  const char *name;
  cl_event event;
  cl_ulong counter[5], wrong;
  long long entered, returned, ready, done; /* host times: enqueue, user event set, wait over */
{held}}} all[TOTAL];
static cl_platform_id platform;
static cl_device_id device;
{resolution}static cl_int error, faults, COUNTERS = {counters};
{version_text}{tick})";

constexpr std::string_view kCNames =
    "static const char *counter_names[] = {\"QUEUED\", \"SUBMIT\", \"START\", \"END\", "
    "\"COMPLETE\"};\n";
constexpr std::string_view kCHeld = "  long long held; /* how long the host saw it running */\n";
constexpr std::string_view kCTick =
    "static cl_ulong previous, tick = 10000000; /* the least step between readings */\n";

constexpr std::string_view kCBasics = R"(
static void *check(void *result, const char *call) {
  if (error != CL_SUCCESS) fprintf(stderr, "Error %d from %s\n", error, call), exit(2);
  return result;
}

static char *plain(char *text) { /* so that no name can act on a terminal */
  for (char *c = text; *c; c++) if (*c < ' ' || *c > '~') *c = '?';
  return text;
}

/* Counts the devices that match all the words, takes the last, and lists them if asked to. */
static int find_devices(char **words, FILE *list) {
  cl_platform_id platforms[64];
  cl_device_id devices[64];
  cl_uint platform_count, count, number = 0, found = 0;
  CHECK(clGetPlatformIDs(64, platforms, &platform_count));
  for (cl_uint p = 0; p < platform_count && p < 64; p++)
    for (cl_uint d = 0; !clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count) &&
                        d < count && d < 64; d++) {
      char owner[1024] = "", name[1024] = "", tag[16], **w = words;
      clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof owner, owner, NULL);
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      sprintf(tag, "#%u", number++), plain(owner), plain(name);
      while (*w && (strstr(owner, plain(*w)) || strstr(name, *w) || !strcmp(tag, *w))) w++;
      if (!*w) platform = platforms[p], device = devices[d], found++;
      if (!*w && list) fprintf(list, "%s  Platform: %s  Device: %s\n", tag, owner, name);
    }
  return found;
}
)";

constexpr std::string_view kCUsualReading = R"(
        CHECK(clGetEventProfilingInfo(b->event, CL_PROFILING_COMMAND_QUEUED + k, 8, value, NULL));)";

constexpr std::string_view kCTickUpdate = R"(
        if (*value != previous && *value - previous < tick) tick = *value - previous;
        previous = *value;)";

constexpr std::string_view kCMain = R"(
int main(int argc, char **argv) {{
  char **words = argc > 1 ? argv + 1 : (char *[]){{{seen_on}NULL}};
  while (argc == 1 && *words && !find_devices(words, NULL)) words++; /* the nearest match */
  if (find_devices(words, NULL) != 1)
    return fputs("Pick one device:\n", stderr), find_devices(argv + argc, stderr), 2;
  find_devices(words, stdout);
{queries}  cl_context context = CREATE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));{opening}
{setup}  for (struct command *c = all; c < all + TOTAL; c += COMMANDS) {{
{round}    for (struct command *b = c; b < c + COMMANDS; CHECK(clReleaseEvent(b++->event)))
      for (int k = QUEUED; k < COUNTERS; k++) {{
        cl_ulong *value = &b->counter[k];{reading}{tick_update}
      }}
  }}
{checking}  printf("The fault shows in %d of %d commands.\n", faults, TOTAL);
  return faults > 0;
}}
)";

constexpr std::string_view kCVersionQuery =
    "  clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version, version, NULL);\n";
constexpr std::string_view kCVersionCheck =
    "  CHECK(strcmp(version, \"OpenCL 2\") < 0 ? CL_INVALID_DEVICE : CL_SUCCESS);\n";
constexpr std::string_view kCCompleteIfAny =
    "  if (strcmp(version, \"OpenCL 2\") < 0) COUNTERS = COMPLETE; /* which it lacks */\n";
constexpr std::string_view kCResolutionQuery =
    "  clGetDeviceInfo(device, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof(size_t), &resolution, "
    "0);\n";

std::string_view only_if(bool condition, std::string_view text) { return condition ? text : ""; }

// A contradiction among other counters is another fault, which must not keep this one alive in a
// bisection. A fault of the clock can show in any counter.
std::vector<Counter> blamed_counters(const Finding& finding) {
  const auto is_timer = [](const WitnessStamp& stamp) { return !stamp.command; };
  const bool any = finding.counters.empty() ||
                   std::ranges::any_of(finding.witness.stamps, is_timer) ||
                   rule_page(finding.rule).scope == RulePage::Scope::kClock;
  return any ? std::vector{kQueued, kSubmit, kStart, kEnd} : finding.counters;
}

bool involves_complete(const Finding& finding) {
  return std::ranges::count(blamed_counters(finding), kComplete) > 0 ||
         std::ranges::count(finding.witness.stamps, kComplete, &WitnessStamp::counter) > 0;
}

// Settles which parts a reproducer needs, and puts them together.
class CSource {
 public:
  explicit CSource(const ShrunkFault& fault)
      : fault_(fault),
        system_(c_system(fault.system)),
        check_(c_check(fault.finding().witness.contradiction.value())),
        calls_(c_calls(fault.shrunk.plan, fault.device, fault.speed)),
        blamed_(blamed_counters(fault.finding())),
        complete_(involves_complete(fault.finding())),
        checking_(check_.body ? check_.body(fault.shrunk.plan, fault.speed) : ""),
        code_(calls_.setup + calls_.round + checking_ + std::string(check_.reading)),
        functions_(c_functions_for(code_)) {}

  std::string text() const {
    return fmt::format("{}{}{}{}{}", head(), system_.now, kCBasics, functions_, main());
  }

 private:
  bool uses(std::string_view identifier) const {
    return mentions(code_, identifier) || mentions(functions_, identifier);
  }
  bool needs_opencl_2() const { return blamed_ == std::vector{kComplete} || uses("clSVMAlloc"); }
  bool needs_resolution() const { return uses("tick") || uses("resolution"); }
  bool needs_version() const { return complete_ || needs_opencl_2() || uses("version"); }

  std::string blamed_mask() const {
    std::string mask;
    for (const Counter counter : blamed_) {
      mask += fmt::format("{}1 << {}", mask.empty() ? "" : " | ", counter_name(counter));
    }
    return blamed_.size() == kCounterCount ? "~0" : mask;
  }

  std::string head() const {
    const bool recent = uses("clSVMAlloc") || uses("clGetDeviceAndHostTimer") || uses("KHR");
    const Device& device = fault_.device.identity;
    return fmt::format(
        kCHead, fmt::arg("signature", kSignature), fmt::arg("rule", fault_.finding().rule),
        fmt::arg("device", c_comment_text(device.name)),
        fmt::arg("driver", c_comment_text(device.driver)),
        fmt::arg("file", c_comment_text(fault_.file_name)),
        fmt::arg("link_flags", system_.link_flags),
        fmt::arg("version", recent ? "300\n#define CL_USE_DEPRECATED_OPENCL_1_2_APIS" : "120"),
        fmt::arg("includes", fmt::format(fmt::runtime(system_.includes),
                                         fmt::arg("header", uses("KHR") ? "cl_ext.h" : "cl.h"))),
        fmt::arg("sleep", only_if(uses("usleep"), system_.sleep)),
        fmt::arg("rounds", fault_.rounds()),
        fmt::arg("commands", fault_.shrunk.plan.commands().size()),
        fmt::arg("blamed", blamed_mask()),
        fmt::arg("names", only_if(uses("counter_names"), kCNames)),
        fmt::arg("held", only_if(uses("held"), kCHeld)), fmt::arg("counters", complete_ ? 5 : 4),
        fmt::arg("version_text", only_if(needs_version(), "static char version[1024];\n")),
        fmt::arg("resolution", only_if(needs_resolution(), "static size_t resolution;\n")),
        fmt::arg("tick", only_if(uses("tick"), kCTick)));
  }

  // Those that say least come last, and are the last to be dropped.
  std::string seen_on() const {
    std::string list;
    for (const std::string& word : fault_.device_words()) list.insert(0, c_string(word) + ", ");
    return list;
  }

  std::string main() const {
    std::string queries(only_if(needs_version(), kCVersionQuery));
    queries += needs_opencl_2() ? kCVersionCheck : only_if(complete_, kCCompleteIfAny);
    queries += only_if(needs_resolution(), kCResolutionQuery);
    std::string checking(only_if(uses("tick"), "  if (tick < resolution) tick = resolution;\n"));
    checking += checking_;
    return fmt::format(
        kCMain, fmt::arg("seen_on", seen_on()), fmt::arg("queries", queries),
        fmt::arg("opening", check_.opening), fmt::arg("setup", calls_.setup),
        fmt::arg("round", calls_.round),
        fmt::arg("reading", check_.reading.empty() ? kCUsualReading : check_.reading),
        fmt::arg("tick_update", only_if(uses("tick"), kCTickUpdate)),
        fmt::arg("checking", checking));
  }

  const ShrunkFault& fault_;
  const CSystem& system_;
  CCheck check_;
  CCalls calls_;
  std::vector<Counter> blamed_;
  bool complete_;  // is read too
  std::string checking_;
  std::string code_;  // all that goes into main()
  std::string functions_;
};

// As the reproducer's plain() leaves it.
std::string plain_ascii(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

}  // namespace

// Twice what the fault was seen in, for a faster machine or a little less luck.
std::uint64_t ShrunkFault::rounds() const {
  return std::max<std::uint64_t>(2 * shrunk.sighting.rounds, 4);
}

std::vector<std::string> ShrunkFault::device_words() const {
  std::vector words = {plain_ascii(device.identity.platform), plain_ascii(device.identity.name)};
  if (device.has_namesake) words.push_back(fmt::format("#{}", device.number));
  return words;
}

std::string c_source(const ShrunkFault& fault) { return CSource(fault).text(); }

}  // namespace clwitness::live
