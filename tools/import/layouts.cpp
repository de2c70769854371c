#include "tools/import/layouts.h"

namespace clwitness {
namespace {

// clang-format off
#define CLWITNESS_NO_COUNTERS "whose durations or totals cannot be checked without their counters"
constexpr std::string_view kLogTheTimeline =
    CLWITNESS_NO_COUNTERS "; add CLI_DevicePerformanceTimelineLogging=1 and import the log";

constexpr Layout kLayouts[] = {
    {.name = "rocprofv3's table of hardware counters", .titles = "Kernel_Name Counter_Name",
     .refusal = "which repeats each launch for each counter; import the file of --kernel-trace"},
    {.name = "rocprofv3's trace of host calls", .titles = "Domain Function Start_Timestamp",
     .refusal = "which holds no device work; import the file of --kernel-trace"},
    {.name = "rocprofv3's trace of memory copies",
     .titles = "Direction Source_Agent_Id Start_Timestamp",
     .refusal = "which holds no kernels and names no queues; import the file of --kernel-trace"},
    {.name = "rocprof's table of statistics", .titles = "Name Calls TotalDurationNs",
     .refusal = CLWITNESS_NO_COUNTERS "; import its results.csv or its kernel trace"},
    {.name = "llama.cpp's cl_profiling.csv", .titles = "op_name kernel_name exec_duration_ms",
     .refusal = CLWITNESS_NO_COUNTERS "; import the cl_trace.json beside it"},
    {.name = "rocprof results", .titles = "KernelName BeginNs EndNs",
     .columns = "KernelName=name gpu-id=device queue-id=queue DispatchNs=submit BeginNs=start "
                "EndNs=end CompleteNs=complete"},
    {.name = "rocprof kernel trace", .titles = "Kernel_Name Start_Timestamp End_Timestamp",
     .columns = "Kernel_Name=name Agent_Id=device GPU_ID=device Queue_Id=queue "
                "Start_Timestamp=start End_Timestamp=end"},

    {.name = "older Intercept Layer log",
     .line = "<>Device Timeline for call <> to <name> = <queued> ns (queued), "
             "<submit> ns (submit), <start> ns (start), <end> ns (end)",
     .may_be_cut = true},
    {.name = "Intercept Layer log",
     .line = "<>Device Timeline for <name> = <queued> ns (queued), "
             "<submit> ns (submit), <start> ns (start), <end> ns (end)"},
    {.name = "unitrace timeline",
     .line = "<>Thread <> Device <device> : <name> [ns] <queued> (append) <submit> (submit) "
             "<start> (start) <end> (end)",
     .converted = true},
    {.name = "onetrace timeline",
     .line = "<>Device Timeline (queue: <queue>): <name> [ns] = <queued> (<>) <submit> (submit) "
             "<start> (start) <end> (end)",
     .converted = true, .numbered = true},

    {.name = "darktable's profiling summary", .line = "<>[opencl_profiling] spent <>",
     .refusal = CLWITNESS_NO_COUNTERS},
    {.name = "the Intercept Layer's log of durations",
     .line = "<>Device Time for <> ns (start -> end)", .refusal = kLogTheTimeline},
    {.name = "the Intercept Layer's report", .line = "<>Device Performance Timing Results for <>",
     .refusal = kLogTheTimeline},
    {.name = "a summary of unitrace or onetrace", .line = "<>=== Device Timing <>===",
     .refusal = CLWITNESS_NO_COUNTERS "; pass --device-timeline"},
};
#undef CLWITNESS_NO_COUNTERS
// clang-format on

}  // namespace

std::span<const Layout> layouts() { return kLayouts; }

TableError refusal_of(const Layout& layout) {
  return TableError("this is " + std::string(layout.name) + ", " + std::string(layout.refusal));
}

}  // namespace clwitness
