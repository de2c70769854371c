#include <fmt/core.h>

#include <cstdio>

#include "tools/base/text.h"
#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kCounterUnavailable;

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

class CounterUnavailable : public Rule {
 public:
  using Rule::Rule;

  void examine(Subject& subject) override {
    const Command& command = subject.command;
    after_failure_ |= command.status < 0;
    flag_works_ |= subject.times.usable != 0;
    if (subject.times.usable == kEveryCounter || command.result != 0 || command.status != 0) return;
    const Queue& queue = subject.shape().queue;
    if (queue.profiling == Queue::Profiling::kRefused) return accuse_refusal(subject);
    if (queue.profiling == Queue::Profiling::kOff) return;

    CounterMask missing = 0;
    for (const Counter counter : kAllCounters) {
      if (is_owed(command, counter)) missing |= bit(counter);
    }
    if (missing == 0) return;
    subject.accuse(missing, tally_);
    tally_.offer(1, [&] { return missing_witness(subject, first_of(missing)); });
  }

  void conclude(Conclusions& conclusions) override {
    // Where the flag works on other queues, this one's other properties may be what was refused.
    if (refusals_.count > 0 && !flag_works_ && tally_.count == 0) {
      conclusions.add(
          kCounterUnavailable.page, refusals_,
          fmt::format(
              "The driver refuses CL_QUEUE_PROFILING_ENABLE, which leaves {} without counters.",
              refusals_.commands_text()));
      return;
    }
    if (refusals_.count > 0) {
      conclusions.note(
          fmt::format("The driver refused profiling on a queue, which left {} untimed.",
                      counted(refusals_.count, "command")));
    }
    if (tally_.count == 0) return;
    conclusions.add(
        kCounterUnavailable.page, tally_,
        fmt::format("The driver withholds {} on {} that had completed on a profiled queue.",
                    tally_.counters_text(), tally_.commands_text()));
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
    return reading.error != kOutOfResources && reading.error != kOutOfHostMemory;
  }

  static Witness missing_witness(const Subject& subject, Counter counter) {
    const Stamp stamp = subject.times.stamp(counter);
    WitnessStamp shown = witness_stamp(stamp);
    shown.reading = subject.command.counters[counter];
    const std::string answer = shown.reading.state == Reading::State::kFailed
                                   ? fmt::format("error {}", shown.reading.error)
                                   : "CL_SUCCESS and left the output untouched";
    return {.argument = fmt::format("The status was CL_COMPLETE, yet the query for {} returned {}.",
                                    stamp_text(stamp), answer),
            .stamps = {shown}};
  }

  void accuse_refusal(Subject& subject) {
    const int refusal = subject.shape().queue.refusal;
    if (refusal == kOutOfResources || refusal == kOutOfHostMemory) return;
    subject.accuse(kEveryCounter, refusals_);
    refusals_.offer(0, [&] {
      return Witness{
          fmt::format("Creating the queue with the flag returned error {}; the same "
                      "call without it succeeded.",
                      refusal)};
    });
  }

  const int version_ =
      std::min(major_version(case_.device.version), major_version(case_.device.platform_version));
  bool after_failure_ = false;
  bool flag_works_ = false;
  Tally refusals_;
  Tally tally_;
};

}  // namespace

const RuleEntry kCounterUnavailable = {
    {"counter-unavailable", Level::kProven, "The driver withholds a counter that it owes.",
     "Every host queue must support CL_QUEUE_PROFILING_ENABLE, and on such a queue "
     "clGetEventProfilingInfo must give each counter of a command whose status is CL_COMPLETE.",
     "The query returned an error, or CL_SUCCESS without writing its output, after the command was "
     "seen complete; or a queue could be made only without the flag. COMPLETE before OpenCL 2.0, "
     "SVM free before 3.0, failed commands, user events and errors for lack of memory are exempt.",
     "A program that ignores the return code computes with whatever its variable held before.",
     "Check the return code of every profiling query, and time these commands on the host, from "
     "the enqueue call to the return of the wait."},
    Stage::kScreening,
    make_rule<CounterUnavailable>};

}  // namespace clwitness
