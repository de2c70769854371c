#include <algorithm>
#include <functional>

#include "tools/live/job.h"
#include "tools/live/probe/probe_report.h"

namespace clwitness::live {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchCost, clock, launches, duration, cost, split,
                                   before_first_instruction, after_last_instruction)

namespace {

struct KernelClock {
  std::string_view name;
  Feature needs;
  const char* options;
  std::string_view definition;  // of read_clock()
};

constexpr KernelClock kKernelClocks[] = {
    {"cl_khr_kernel_clock", Feature::kKernelClock, "-cl-std=CL3.0", R"(
#if defined(__opencl_c_kernel_clock_scope_device)
#define read_clock clock_read_device
#elif defined(__opencl_c_kernel_clock_scope_work_group)
#define read_clock clock_read_work_group
#else
#define read_clock clock_read_sub_group
#endif
)"},
    {"%globaltimer", Feature::kPtx, "", R"(
#define read_clock() ({ ulong t; __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(t)); t; })
)"},
};

constexpr std::string_view kClockedKernel = R"(
kernel void clocked(global ulong *out, uint readings) {
  ulong first = read_clock(), last = first;
  for (uint i = 0; i < readings; i++) last = read_clock();
  out[0] = first;
  out[1] = last;
})";

constexpr int kShortLaunches = 51;
constexpr int kLongLaunches = 5;
constexpr std::uint32_t kMostReadings = 1U << 22;

struct ClockedLaunch {
  DeviceTime start = 0;
  DeviceTime end = 0;
  std::array<cl_ulong, 2> inside = {};  // the kernel's first and last readings

  Nanoseconds duration() const { return device_gap(start, end); }
  std::int64_t ticks() const { return device_gap(inside[0], inside[1]); }
  Nanoseconds before() const { return device_gap(start, inside[0]); }
  Nanoseconds after() const { return device_gap(inside[1], end); }
};

template <typename Figure>
std::int64_t median_over(const std::vector<ClockedLaunch>& launches, Figure figure) {
  Distribution values;
  for (const ClockedLaunch& one : launches) values.add(std::invoke(figure, one));
  return values.median();
}

const KernelClock* kernel_clock(const LiveDevice& device) {
  const KernelClock* found = std::ranges::find_if(
      kKernelClocks, [&](const KernelClock& clock) { return device.has(clock.needs); });
  return found != std::end(kKernelClocks) ? found : nullptr;
}

LaunchCost time_clocked_kernel(Session& session) {
  const KernelClock& clock = *kernel_clock(session.device());
  cl_command_queue queue = session.queue();
  const std::string source = std::string(clock.definition).append(kClockedKernel);
  cl_kernel kernel = create_kernel(session.build(source, clock.options), "clocked");
  cl_mem out = session.create_buffer(sizeof(ClockedLaunch::inside));
  set_argument(kernel, 0, out);
  const auto run = [&](int count, std::uint32_t readings) {
    set_argument(kernel, 1, readings);
    std::vector<ClockedLaunch> launches(count);
    for (ClockedLaunch& one : launches) {
      cl_event event = launch(queue, kernel);
      finish(queue);
      one.start = read_counter(event, CL_PROFILING_COMMAND_START);
      one.end = read_counter(event, CL_PROFILING_COMMAND_END);
      require(CLWITNESS_CL(clEnqueueReadBuffer)(queue, out, CL_TRUE, 0, sizeof one.inside,
                                                one.inside.data(), 0, nullptr, nullptr),
              "read the kernel's clock");
    }
    return launches;
  };

  // Enough to dwarf the launch cost.
  std::uint32_t readings = 256;
  const auto is_long = [](const ClockedLaunch& one) { return one.duration() > kMillisecond; };
  while (readings < kMostReadings && !std::ranges::all_of(run(2, readings), is_long)) readings *= 4;
  const std::vector<ClockedLaunch> slow = run(kLongLaunches, readings);
  const std::vector<ClockedLaunch> quick = run(kShortLaunches, 1);

  // The clock's unit is not specified. It follows from how both figures grow with the work.
  const auto growth = [&](auto figure) {
    return static_cast<double>(median_over(slow, figure) - median_over(quick, figure));
  };
  const double ticks = growth(&ClockedLaunch::ticks);
  if (ticks <= 0) throw std::runtime_error("the clock stands still");
  const double ns_per_tick = growth(&ClockedLaunch::duration) / ticks;
  const auto cost = [&](const ClockedLaunch& one) {
    return one.duration() - nearest_integer(ns_per_tick * static_cast<double>(one.ticks()));
  };
  const auto lies_inside = [](const ClockedLaunch& one) {
    return one.before() >= 0 && one.after() >= 0;
  };
  return {.clock = std::string(clock.name),
          .launches = quick.size(),
          .duration = median_over(quick, &ClockedLaunch::duration),
          .cost = median_over(quick, cost),
          .split = std::ranges::all_of(quick, lies_inside),
          .before_first_instruction = median_over(quick, &ClockedLaunch::before),
          .after_last_instruction = median_over(quick, &ClockedLaunch::after)};
}

const Job<time_clocked_kernel> kLaunchCost("launch-cost");

}  // namespace

bool has_kernel_clock(const LiveDevice& device) { return kernel_clock(device) != nullptr; }

LaunchCost measure_launch_cost(Experiment& experiment, Runner& runner) {
  const auto [run, cost] = kLaunchCost(runner, experiment.device, 0);
  experiment.note_side_test("launch cost", run);
  return cost;
}

}  // namespace clwitness::live
