#include "tools/import/layouts.h"

#include <algorithm>

#include "tools/import/chrome_log.h"
#include "tools/import/labelled_log.h"
#include "tools/import/line_log.h"

namespace clwitness {
namespace {

using enum Layout::Syntax;

// clang-format off
constexpr Layout kLayouts[] = {
    {.name = "rocprof results", .syntax = kColumns,
     .pattern = "KernelName=name gpu-id=device queue-id=queue DispatchNs=submit BeginNs=start "
                "EndNs=end CompleteNs=complete"},
    {.name = "rocprof kernel trace", .syntax = kColumns,
     .pattern = "Kernel_Name=name Agent_Id=device GPU_ID=device Queue_Id=queue "
                "Start_Timestamp=start End_Timestamp=end"},
    {.name = "Intercept Layer Chrome trace", .syntax = kChrome, .converted = true, .rounding = 2},
    {.name = "older Intercept Layer log", .syntax = kLines,
     .pattern = "<>Device Timeline for call <> to <name> = <queued> ns (queued), "
                "<submit> ns (submit), <start> ns (start), <end> ns (end)"},
    {.name = "Intercept Layer log", .syntax = kLines,
     .pattern = "<>Device Timeline for <name> = <queued> ns (queued), "
                "<submit> ns (submit), <start> ns (start), <end> ns (end)"},
    {.name = "unitrace timeline", .syntax = kLines,
     .pattern = "<>Thread <> Device <device> : <name> [ns] <queued> (append) <submit> (submit) "
                "<start> (start) <end> (end)",
     .converted = true},
    {.name = "onetrace timeline", .syntax = kLines,
     .pattern = "<>Device Timeline (queue: <queue>): <name> [ns] = <queued> (<>) <submit> (submit) "
                "<start> (start) <end> (end)",
     .converted = true},
    {.name = "printout of labelled counters", .syntax = kLabels},

    {.name = "darktable's profiling summary", .syntax = kDurations,
     .pattern = "<>[opencl_profiling] spent <>"},
    {.name = "the Intercept Layer's log of durations", .syntax = kDurations,
     .pattern = "<>Device Time for <> ns (start -> end)",
     .advice = "add CLI_DevicePerformanceTimelineLogging=1 and import the log"},
    {.name = "the Intercept Layer's report", .syntax = kDurations,
     .pattern = "<>Performance Timing Results<>",
     .advice = "add CLI_DevicePerformanceTimelineLogging=1 and import the log"},
    {.name = "a timing summary of unitrace or onetrace", .syntax = kDurations,
     .pattern = "<>=== <>Timing <>===", .advice = "pass --device-timeline"},
    {.name = "rocprof's statistics", .syntax = kDurations,
     .pattern = "<>TotalDurationNs<>", .advice = "import its results.csv"},
};
// clang-format on

// Enough for the settings and build logs that tools print before the first command.
constexpr std::size_t kOpeningBytes = 16U << 20;

bool opens_as(const Layout& layout, LineReader& lines) {
  lines.rewind();
  if (layout.syntax == kColumns) return false;
  if (layout.syntax == kChrome) return opens_as_json(lines);
  if (layout.syntax == kLabels) return has_labelled_counters(lines, kOpeningBytes);
  for (std::string line; lines.bytes_kept() < kOpeningBytes && lines.next(line);) {
    if (match_pattern(layout.pattern, plain_line(line))) return true;
  }
  return false;
}

}  // namespace

std::span<const Layout> layouts() { return kLayouts; }

const Layout* recognise_log(LineReader& lines) {
  const auto* found =
      std::ranges::find_if(kLayouts, [&](const Layout& layout) { return opens_as(layout, lines); });
  lines.rewind();
  return found != std::end(kLayouts) ? found : nullptr;
}

std::vector<std::string> read_log(const Layout& layout, LineReader& lines,
                                  const RowConsumer& consume) {
  if (layout.syntax == kChrome) return read_chrome_log(lines, consume);
  if (layout.syntax == kLabels) return read_labelled_log(lines, consume);
  return read_line_log(layout.pattern, lines, consume);
}

}  // namespace clwitness
