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
    {"back-to-back", "previous END to START"},
};

// A few idle launches among many queued ones are still the better measure of a launch.
const LaunchSpans& telling_launches(const DeviceLatency& device) {
  return device.idle.launches > 0 ? device.idle : device.all;
}

void add_spans(Listing& table, const Report& report, std::size_t device,
               const LaunchSpans& launches, std::size_t first, std::size_t last) {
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

std::string median_text(const Distribution& values) {
  return duration_text(static_cast<double>(values.median()));
}

// Only launches with nothing to wait for show a latency. The others show the backlog.
std::string idle_text(const LaunchSpans& idle) {
  std::vector<std::string> rivals;
  const Distribution& main = idle.spans[kQueuedToStart];
  for (const LaunchSpan span : {kQueuedToEnd, kSubmitToComplete, kRoundTrip, kEnqueueCall}) {
    const Distribution& values = idle.spans[span];
    if (!is_typical(values) || (span == kEnqueueCall && is_typical(main))) continue;
    rivals.push_back(fmt::format("{}{} is {}", span >= kRoundTrip ? "the " : "",
                                 kSpanNames[span].label, median_text(values)));
    if (values.count() < idle.launches) {
      rivals.back() += fmt::format(" (in {})", counted(values.count(), "run"));
    }
  }
  std::string text =
      is_typical(main)
          ? fmt::format(
                "a kernel typically starts {} after it is queued (START-QUEUED: mean {}, "
                "p99 {}).",
                median_text(main), duration_text(main.mean()),
                duration_text(static_cast<double>(main.quantile(0.99))))
          : "there are no usable counters for START-QUEUED.";
  if (!rivals.empty()) text += fmt::format(" By other definitions, {}.", listed(rivals));
  return text + fmt::format(" These come from {} on an idle queue.",
                            counted(idle.launches, "warm kernel run"));
}

void say_latency(Section& section, const Report& report, std::size_t index,
                 const DeviceLatency& device) {
  const auto say = [&](std::string_view topic, const std::string& text, bool hint) {
    section.say(topic, on_device(report, index, text),
                hint ? Prominence::kHint : Prominence::kDetail);
  };
  const bool enough = device.idle.launches >= kLeastTypical;
  const Distribution& gaps = device.all.spans[kBackToBack];
  say("latency",
      enough ? idle_text(device.idle)
             : fmt::format("too few launches were warm and on an idle queue to give a typical "
                           "latency: {} of {}.",
                           device.idle.launches, grouped(device.all.launches)),
      is_typical(device.idle.spans[kQueuedToStart]) && device.idle.launches >= gaps.count());
  if (!is_typical(gaps)) return;
  say("back-to-back",
      fmt::format("{} waited behind earlier commands, and started a mean of {} after those ended "
                  "(median {}). For these, START-QUEUED is backlog, not launch latency.",
                  counted(gaps.count(), "kernel run"), duration_text(gaps.mean()),
                  median_text(gaps)),
      device.idle.launches < gaps.count());
}

void say_deferred(Section& section, const DeferredStarts& starts) {
  if (!starts.flush_seems_missing()) return;
  section.say("missing-flush",
              fmt::format("A flush seems to be missing. {}, {} started only when the host waited "
                          "for it, {} late in all. Call `clFlush` after enqueueing.",
                          starts.deferred == 1 ? "Once" : counted(starts.deferred, "time"),
                          starts.example, duration_text(starts.delay)),
              Prominence::kWarning);
}

}  // namespace

Section latency_section(const Report& report) {
  Section section{"latency", "What is the launch latency?"};
  Listing stages{"stages", "Stages of a launch",
                 "A stage between the host's clock and the device's is off by up to the alignment "
                 "error. END stands in where a driver has no COMPLETE."};
  Listing definitions{"definitions", "Rival definitions of launch latency",
                      "The round trip runs from call entry until the host knows that the kernel is "
                      "complete. clpeak prints the mean of START-QUEUED."};
  Listing everything{.key = "all_launches",
                     .title = "All launches",
                     .note = "With first launches, and those that waited behind other commands.",
                     .in_text = false};
  for (const auto& [index, device] : report.analysis.latency) {
    add_spans(stages, report, index, telling_launches(device), kEntryToQueued, kCompleteToAwake);
    add_spans(definitions, report, index, telling_launches(device), kQueuedToStart, kEnqueueCall);
    add_spans(everything, report, index, device.all, kEntryToQueued, kBackToBack);
    say_latency(section, report, index, device);
  }
  if (section.answers.empty()) section.say("nothing", "No kernel was launched.");
  say_deferred(section, report.analysis.deferred);
  section.tables = {std::move(stages), std::move(definitions), std::move(everything)};
  return section;
}

}  // namespace clwitness
