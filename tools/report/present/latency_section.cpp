#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/report/present/sections.h"

namespace clwitness {
namespace {

struct SpanName {
  const char* id;
  const char* label;
  bool crosses_clocks = false;
};

constexpr SpanName kSpanNames[kLaunchSpanCount] = {
    {"entry-to-queued", "call entry to QUEUED", true},
    {"queued-to-submit", "QUEUED to SUBMIT"},
    {"submit-to-start", "SUBMIT to START"},
    {"start-to-end", "START to END"},
    {"end-to-complete", "END to COMPLETE"},
    {"complete-to-awake", "COMPLETE to host awake", true},
    {"queued-to-start", "START-QUEUED"},
    {"queued-to-end", "END-QUEUED"},
    {"submit-to-complete", "COMPLETE-SUBMIT"},
    {"round-trip", "host round trip"},
    {"enqueue-call", "enqueue call"},
};

// A few idle launches among many queued ones are still the better measure of a launch.
const LaunchSpans& telling_launches(const DeviceLatency& device) {
  return device.idle.launches > 0 ? device.idle : device.all;
}

void add_spans(Table& table, const Report& report, std::size_t device, const LaunchSpans& launches,
               std::size_t first, std::size_t last) {
  const DeviceLatency& latency = report.analysis.latency.at(device);
  for (std::size_t span = first; span <= last; ++span) {
    const Distribution& values = launches.spans[span];
    if (values.empty()) continue;
    const SpanName& name = kSpanNames[span];
    ReportRow& row = add_device_row(table, report, device);
    row.text("span", "", name.id)
        .text("label", "span", name.label)
        .text("launches", "", &launches == &latency.idle ? "idle" : "all")
        .count("count", "count", values.count())
        .time("mean_ns", "mean", values.mean())
        .time("min_ns", "min", values.min());
    add_percentiles(row, values);
    row.time("alignment_error_ns", "alignment error",
             only_if(name.crosses_clocks && !latency.alignment_errors.empty(),
                     latency.alignment_errors.median()));
  }
}

std::string launches_text(const DeviceLatency& device) {
  if (device.idle.launches > 0) {
    return counted(device.idle.launches, "warm kernel run") + " on an idle queue";
  }
  return counted(device.all.launches, "kernel run") +
         ", none of them both warm and on an idle queue";
}

void say_latency(Section& section, const Report& report, std::size_t index,
                 const DeviceLatency& device) {
  const auto& spans = telling_launches(device).spans;
  std::vector<std::string> rivals;
  for (const LaunchSpan span : {kQueuedToEnd, kSubmitToComplete, kRoundTrip, kEnqueueCall}) {
    if (spans[span].empty() || (span == kEnqueueCall && !spans[kQueuedToStart].empty())) continue;
    rivals.push_back(fmt::format("{}{} is {}", span >= kRoundTrip ? "the " : "",
                                 kSpanNames[span].label,
                                 duration_text(static_cast<double>(spans[span].median()))));
    if (spans[span].count() < telling_launches(device).launches) {
      rivals.back() += fmt::format(" (in {})", counted(spans[span].count(), "run"));
    }
  }
  const Distribution& main = spans[kQueuedToStart];
  std::string text =
      main.empty()
          ? "there are no usable counters for START-QUEUED."
          : fmt::format(
                "a kernel typically starts {} after it is queued (START-QUEUED: mean {}, p99 "
                "{}).",
                duration_text(static_cast<double>(main.median())), duration_text(main.mean()),
                duration_text(static_cast<double>(main.quantile(0.99))));
  if (!rivals.empty()) text += fmt::format(" By other definitions, {}.", listed(rivals));
  if (!rivals.empty() || !main.empty()) {
    text += fmt::format(" These come from {}.", launches_text(device));
  }
  section.say("latency", on_device(report, index, text));
}

}  // namespace

Section latency_section(const Report& report) {
  Section section{"latency", "What is the launch latency?"};
  Table stages{"stages", "Stages of a launch",
               "A stage between the host's clock and the device's is off by up to the alignment "
               "error. END stands in where a driver has no COMPLETE."};
  Table definitions{"definitions", "Rival definitions of launch latency",
                    "The round trip runs from call entry until the host knows that the kernel is "
                    "complete. clpeak prints the mean of START-QUEUED."};
  Table everything{.key = "all_launches",
                   .title = "All launches",
                   .note = "With first launches, and those that waited behind other commands.",
                   .in_text = false};
  for (const auto& [index, device] : report.analysis.latency) {
    add_spans(stages, report, index, telling_launches(device), kEntryToQueued, kCompleteToAwake);
    add_spans(definitions, report, index, telling_launches(device), kQueuedToStart, kEnqueueCall);
    add_spans(everything, report, index, device.all, kEntryToQueued, kEnqueueCall);
    say_latency(section, report, index, device);
  }
  if (section.answers.empty()) section.say("nothing", "No kernel was launched.");
  section.tables = {std::move(stages), std::move(definitions), std::move(everything)};
  return section;
}

}  // namespace clwitness
