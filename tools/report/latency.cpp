// "What is the launch latency?": the stages of a kernel launch, and the rival definitions.

#include "tools/report/question.h"

namespace clwitness {
namespace {

enum LaunchSpan : std::uint8_t {
  // The stages, in order.
  kEntryToQueued,
  kQueuedToSubmit,
  kSubmitToStart,
  kStartToEnd,
  kEndToComplete,
  kCompleteToAwake,
  // What people call launch latency.
  kQueuedToStart,
  kQueuedToEnd,
  kSubmitToComplete,
  kRoundTrip,
  kEnqueueCall,
  // From the end of what a launch had to wait for, to its start.
  kBackToBack,
  kLaunchSpans,
};

struct SpanName {
  const char* id;
  const char* label;
  bool crosses_clocks = false;
};

constexpr SpanName kSpanNames[kLaunchSpans] = {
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

struct LaunchTimes {
  std::uint64_t count = 0;
  std::array<Distribution, kLaunchSpans> spans;
};

struct DeviceLatency {
  // LaunchTimes with nothing to wait for, other than first ones. The rest measure the backlog and
  // the compiler more than the launch.
  LaunchTimes idle;
  LaunchTimes others;
  Distribution alignment_errors;

  LaunchTimes all() const {
    LaunchTimes sum = others;
    sum.count += idle.count;
    for (std::size_t span = 0; span < kLaunchSpans; ++span) sum.spans[span].merge(idle.spans[span]);
    return sum;
  }
};

// A host that began to wait only after the end had no waking to do.
bool waited_late(const CallColumns& calls, HostTime complete, HostTime awake) {
  const std::uint64_t call = first_row_from(calls.returned, calls.size, awake);
  return calls.returned[call] == awake && calls.entered[call] > complete;
}

void add_launch(const ReportedTrace& trace, CommandId id, HostTime ready, DeviceLatency& device) {
  const CommandColumns& commands = trace.table().commands;
  const Placement placement = trace.timings().place(id);
  const auto& at = placement.at;
  const HostTime entered = commands.entered[id];
  const HostTime enqueued = is_known(entered) ? entered : at[kQueued];
  const bool warm = is_known(enqueued) && !commands.first_launch[id];
  LaunchTimes& launches = warm && ready <= enqueued ? device.idle : device.others;
  ++launches.count;
  if (is_known(entered) && std::ranges::any_of(at, is_known)) {
    device.alignment_errors.add(placement.alignment_error);
  }
  const auto note = [&](LaunchSpan span, HostTime from, HostTime to) {
    if (is_known(from) && is_known(to)) launches.spans[span].add(to - from);
  };
  note(kEntryToQueued, entered, at[kQueued]);
  note(kQueuedToSubmit, at[kQueued], at[kSubmit]);
  note(kSubmitToStart, at[kSubmit], at[kStart]);
  note(kStartToEnd, at[kStart], at[kEnd]);
  note(kEndToComplete, at[kEnd], at[kComplete]);
  note(kQueuedToStart, at[kQueued], at[kStart]);
  note(kQueuedToEnd, at[kQueued], at[kEnd]);
  note(kSubmitToComplete, at[kSubmit], at[kComplete]);
  note(kEnqueueCall, entered, commands.returned[id]);
  if (warm && enqueued < ready && ready <= at[kStart] && !is_known(commands.isolated_from[id])) {
    note(kBackToBack, ready, at[kStart]);
  }

  // If another command followed before the host learned of this one's end, it waited for that.
  const HostTime done = commands.implied_done[id];
  const CommandId next = commands.next_on_queue[id];
  if (next != kNoCommand &&
      (commands.entered[next] < done || commands.gaps_before[next] != commands.gaps_before[id])) {
    return;
  }
  note(kRoundTrip, entered, done);
  // Before OpenCL 2.0 there is no COMPLETE.
  const HostTime complete = is_known(at[kComplete]) ? at[kComplete] : at[kEnd];
  if (!waited_late(trace.table().calls, complete, done)) note(kCompleteToAwake, complete, done);
}

// Only launches with nothing to wait for show a latency. The others show the backlog.
std::string idle_text(const LaunchTimes& idle) {
  std::vector<std::string> rivals;
  const Distribution& main = idle.spans[kQueuedToStart];
  for (const LaunchSpan span : {kQueuedToEnd, kSubmitToComplete, kRoundTrip, kEnqueueCall}) {
    const Distribution& values = idle.spans[span];
    if (!is_typical(values) || (span == kEnqueueCall && is_typical(main))) continue;
    rivals.push_back(fmt::format("{}{} is {}", span >= kRoundTrip ? "the " : "",
                                 kSpanNames[span].label, median_text(values)));
    if (values.count() < idle.count) {
      rivals.back() += fmt::format(" (in {})", counted(values.count(), "run"));
    }
  }
  std::string text =
      is_typical(main)
          ? fmt::format(
                "a kernel typically starts {} after it is queued (START-QUEUED: mean {}, "
                "p99 {}).",
                median_text(main), duration_text(main.mean()), duration_text(main.quantile(0.99)))
          : "there are no usable counters for START-QUEUED.";
  if (!rivals.empty()) text += fmt::format(" By other definitions, {}.", listed(rivals));
  return text + fmt::format(" These come from {} on an idle device.",
                            counted(idle.count, "warm kernel run"));
}

class Latency : public Question {
 public:
  void add(const ReportedTrace& trace) override {
    trace.for_each_work([&](const Work& work) {
      const CommandKind& kind = *work.shape->kind;
      if (kind.is_kernel())
        add_launch(trace, work.id, work.ready, devices_[trace.devices[kind.device]]);
    });
  }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    Section& section = sections.emplace_back(
        Section{.key = "latency", .question = "What is the launch latency?", .name = "Latency"});
    section.tables = {
        {"stages", "Stages of a launch",
         "A stage between the host's clock and the device's is off by up to the alignment error. "
         "END stands in where a driver has no COMPLETE."},
        {"definitions", "Rival definitions of launch latency",
         "The round trip runs from call entry until the host knows that the kernel is complete. "
         "clpeak prints the mean of START-QUEUED."},
        {.key = "all_launches",
         .title = "All launches",
         .note = "With first launches, and those that waited behind other commands.",
         .in_text = false}};
    for (const auto& [index, device] : devices_) {
      // A few idle launches among many queued ones are still the better measure of a launch.
      const bool idle = device.idle.count > 0;
      add_spans(section.tables[0], run, index, idle, kEntryToQueued, kCompleteToAwake);
      add_spans(section.tables[1], run, index, idle, kQueuedToStart, kEnqueueCall);
      add_spans(section.tables[2], run, index, false, kEntryToQueued, kBackToBack);
      say_latency(section, run, index);
    }
    if (devices_.empty()) section.say("nothing", "No kernel was launched.");
  }

 private:
  void add_spans(Listing& table, const ReportedRun& run, std::size_t index, bool idle,
                 std::size_t first, std::size_t last) const {
    const DeviceLatency& device = devices_.at(index);
    const LaunchTimes launches = idle ? device.idle : device.all();
    for (std::size_t span = first; span <= last; ++span) {
      const Distribution& values = launches.spans[span];
      if (values.empty()) continue;
      const SpanName& name = kSpanNames[span];
      ReportRow& row = table.rows.emplace_back(run.device_row(index));
      row.text("span", "", name.id)
          .text("label", "span", name.label)
          .text("launches", "", idle ? "idle" : "all")
          .count("count", "count", values.count())
          .time("mean_ns", "mean", values.mean())
          .time("min_ns", "min", values.min());
      add_percentiles(row, values);
      row.time("alignment_error_ns", "alignment error",
               only_if(name.crosses_clocks && !device.alignment_errors.empty(),
                       device.alignment_errors.median()));
    }
  }

  void say_latency(Section& section, const ReportedRun& run, std::size_t index) const {
    const auto& [idle, others, errors] = devices_.at(index);
    const bool is_the_story = std::ranges::any_of(run.shown, [](const Diagnosis& diagnosis) {
      return diagnosis.id == "wait-per-launch" || diagnosis.id == "launch-bound";
    });
    const auto say = [&](std::string_view topic, const std::string& text, bool usual) {
      section.say(topic, run.on_device(index, text),
                  usual && is_the_story ? Prominence::kHint : Prominence::kDetail);
    };
    const Distribution& gaps = others.spans[kBackToBack];
    say("latency",
        idle.count >= kLeastTypical
            ? idle_text(idle)
            : fmt::format("too few launches were warm and on an idle device to give a typical "
                          "latency: {} of {}.",
                          idle.count, grouped(idle.count + others.count)),
        is_typical(idle.spans[kQueuedToStart]) && idle.count >= gaps.count());
    if (!is_typical(gaps)) return;
    say("back-to-back",
        fmt::format("{} waited behind earlier commands, and started a mean of {} after those "
                    "ended (median {}). For these, START-QUEUED is backlog, not launch latency.",
                    counted(gaps.count(), "kernel run"), duration_text(gaps.mean()),
                    median_text(gaps)),
        idle.count < gaps.count());
  }

  std::map<std::size_t, DeviceLatency> devices_;
};

}  // namespace

std::unique_ptr<Question> latency_question() { return std::make_unique<Latency>(); }

}  // namespace clwitness
