#include <fmt/core.h>

#include <cstdio>

#include "tools/base/text.h"
#include "tools/rules/rule.h"

namespace clwitness {
namespace {

constexpr int kOutOfResources = -5;
constexpr int kOutOfHostMemory = -6;
constexpr int kProfilingInfoNotAvailable = -7;
constexpr CommandType kSvmFreeArm = 0x40BA;

// 0 when the text is not of the form "OpenCL 3.0 ...".
int major_version(const std::string& version) {
  int major = 0;
  return std::sscanf(version.c_str(), "OpenCL %1d.", &major) == 1 ? major : 0;
}

bool lacks_memory(int error) { return error == kOutOfResources || error == kOutOfHostMemory; }

class CounterUnavailable : public Rule {
 public:
  using Rule::Rule;

  void examine(CheckedCommand& checked) override {
    const Command& command = checked.command;
    after_failure_ |= command.status < 0;
    flag_works_ |= checked.given != 0;
    if (checked.given == kEveryCounter || command.result != 0 || command.status != 0) return;
    const Queue& queue = checked.shape().queue;
    if (queue.profiling == Queue::Profiling::kOff) return;
    if (queue.profiling == Queue::Profiling::kRefused) {
      if (lacks_memory(queue.refusal)) return;
      ++refused_commands_;
      refusals_.add(command.id, *checked.times.kind, {.counters = kEveryCounter}).offer(0, [&] {
        return RefusedProfiling{queue.refusal};
      });
      return;
    }

    CounterMask missing = 0;
    for (const Counter counter : kAllCounters) {
      if (is_owed(command, counter)) missing |= bit(counter);
    }
    if (missing == 0) return;
    blame(checked, {.counters = missing}).offer(0, [&] {
      WitnessStamp stamp = witness_stamp(checked.times.stamp(first_of(missing)));
      stamp.reading = command.counters[stamp.counter];
      return MissingCounter{stamp};
    });
  }

  void finish(const RunEnd& end) override {
    if (refusals_.empty()) return;
    // Where the flag works on other queues, this one's other properties may be what was refused.
    if (!flag_works_ && evidence.empty()) {
      evidence = std::move(refusals_);
    } else {
      end.notes.push_back(fmt::format(
          "The driver refused profiling on a queue, so {} not timed.",
          counted(refused_commands_, "command") + (refused_commands_ == 1 ? " was" : " were")));
    }
  }

  bool needs_facts() const override { return false; }

  void describe(Finding& finding) const override {
    finding.message =
        std::holds_alternative<RefusedProfiling>(*finding.witness.contradiction)
            ? fmt::format("The driver refuses CL_QUEUE_PROFILING_ENABLE, so {} had no counters.",
                          commands_text(finding))
            : fmt::format("The driver gives no value for {} on {} that had completed.",
                          counters_text(finding), commands_text(finding));
  }

 private:
  bool is_owed(const Command& command, Counter counter) const {
    const Reading& reading = command.counters[counter];
    if (reading.has_value() || reading.state == Reading::State::kAbsent) return false;
    if (counter == kComplete && version_ < 2) return false;
    const CommandType type = command.shape->type;
    if ((type == kSvmFree && version_ < 3) || type == kSvmFreeArm) return false;
    // A failed command may take its context down, and with it the counters of the others.
    if (reading.error == kProfilingInfoNotAvailable && after_failure_) return false;
    return !lacks_memory(reading.error);
  }

  const int version_ =
      std::min(major_version(facts_.device.version), major_version(facts_.device.platform_version));
  bool after_failure_ = false;
  bool flag_works_ = false;
  Evidence refusals_;
  std::uint64_t refused_commands_ = 0;
};

}  // namespace

extern const RuleEntry kCounterUnavailable = rule_entry<CounterUnavailable>({
    .id = "counter-unavailable",
    .level = Level::kProven,
    .summary = "The driver gives no value for a counter.",
    .specification =
        "Every host queue supports CL_QUEUE_PROFILING_ENABLE. On such a queue, "
        "clGetEventProfilingInfo gives each counter of a command whose status is CL_COMPLETE.",
    .proof = "The command was complete, and the query returned an error, or CL_SUCCESS without "
             "writing a value. Or the queue could be created only without the flag. These pass: "
             "COMPLETE before OpenCL 2.0, SVM free before 3.0, failed commands, user events, and "
             "errors for lack of memory.",
    .consequence = "A program that ignores the return code uses whatever its variable held before.",
    .remedy = "Check the return code of every profiling query. Time these commands on the host, "
              "from the enqueue call to the return of the wait.",
    .example = "After clFinish, the query for a marker's END returns -7.",
});

}  // namespace clwitness
