#pragma once

#include <nlohmann/json.hpp>

#include "tools/render/render.h"
#include "tools/report/question.h"

namespace clwitness {

inline constexpr CommandType kRead = 0x11F3;
inline constexpr HostTime kMicro = 1000;

// One command of a scenario. Times are in microseconds; a command without `start` has no counters.
struct Plan {
  std::string kernel;  // empty for a read
  HostTime entered = 0;
  HostTime returned = 0;
  HostTime start = -1;
  HostTime end = -1;
  HostTime done = 0;
  std::uint32_t queue = 1;
  bool blocking = false;
  bool in_order = true;
  std::vector<EventRef> wait_list;
};

// Makes a trace whose true times a test states outright.
class Scenario {
 public:
  Scenario() {
    table_.info.process.source = Process::Source::kLayer;
    table_.info.devices.resize(1);
    // A call that takes no time aligns the two clocks exactly.
    Shape marker{.type = kMarker, .queue = {.id = 99}, .event = Shape::Event::kAdded};
    add(marker, {.entered = 0, .returned = 0, .start = 0, .end = 0, .done = 0});
  }

  CommandId enqueue(const Plan& plan) {
    return add({.type = plan.kernel.empty() ? kRead : kNdRangeKernel,
                .queue = {.id = plan.queue, .in_order = plan.in_order},
                .event = Shape::Event::kAdded,
                .blocking = plan.blocking,
                .function = plan.kernel.empty() ? "clEnqueueReadBuffer" : "clEnqueueNDRangeKernel",
                .name = plan.kernel},
               plan);
  }

  HostCall finish(HostTime entered, HostTime returned) {
    table_.add(Call{.kind = Call::Kind::kFinish,
                    .function = "clFinish",
                    .queue = 1,
                    .entered = entered * kMicro,
                    .returned = returned * kMicro});
    return {{entered * kMicro, returned * kMicro}, CallMode::kWait};
  }

  void release_buffer(HostTime entered, HostTime returned) {
    table_.add(Call{.function = "clReleaseMemObject",
                    .entered = entered * kMicro,
                    .returned = returned * kMicro});
  }

  // Nothing may be added after this.
  const ReportedTrace& trace() {
    if (!trace_)
      trace_.emplace(std::make_unique<JudgedTrace>(std::move(table_)), whole_).devices = {0};
    return *trace_;
  }

  // The JSON of the question's section.
  Json answer(const std::unique_ptr<Question>& question) {
    question->add(trace());
    Document document;
    question->answer({.verdict = {.files = 1, .devices = trace().judged->verdict().devices}},
                     document.sections);
    return document_json(document).back();
  }

 private:
  CommandId add(const Shape& shape, const Plan& plan) {
    constexpr DeviceTime kEpoch = 7'000'000'000'000;
    const HostTime done = plan.done >= plan.returned ? plan.done * kMicro : kNoTime;
    Command command{.shape = &table_.intern(shape),
                    .outcome = plan.start >= 0 ? Outcome::kTimed : Outcome::kUntimed,
                    .has_wait_list = !plan.wait_list.empty(),
                    .entered = plan.entered * kMicro,
                    .returned = plan.returned * kMicro,
                    .seen_done = done,
                    .implied_done = done,
                    .wait_list = plan.wait_list};
    const HostTime times[] = {plan.entered, plan.entered, plan.start, plan.end, plan.end};
    for (const Counter counter : kAllCounters) {
      if (plan.start < 0) break;
      command.counters[counter] = {kEpoch + times[counter] * kMicro, 0, Reading::State::kValue};
    }
    table_.info.end = std::max({table_.info.end, done, command.returned});
    return table_.add(command);
  }

  Table table_;
  Selection whole_;
  std::optional<ReportedTrace> trace_;
};

}  // namespace clwitness
