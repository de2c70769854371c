#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/mistakes/mistakes.h"

namespace clwitness {
namespace {

// Differences that the program can have taken for the time of some work.
struct Differences {
  Finding finding = finding_of(kTimedFromQueued.page);
  double seen = 0;
  double work = 0;

  void add(const Readings& readings, const CommandReading& from, const CommandReading& to,
           double work_between) {
    if (std::isnan(work_between)) return;
    count_command(finding, to.kind(), to.id, from.read | to.read);
    seen += static_cast<double>(readings.timings().span(to.kind(), from.from, to.to));
    work += work_between;
    if (finding.count <= 2) {
      finding.witness.stamps = {readings.stamp(from, from.from_counter()),
                                readings.stamp(to, to.to_counter())};
    }
  }

  Finding result(std::string_view message) {
    const auto count = static_cast<double>(finding.count);
    const std::vector<WitnessStamp>& stamps = finding.witness.stamps;
    finding.message = fmt::format("{} ({}).", message, counted(finding.count, "time"));
    finding.witness.argument = fmt::format(
        "On average {} - {} is {}, but the work took {}.", counter_name(stamps[1].counter),
        counter_name(stamps[0].counter), duration_text(seen / count), duration_text(work / count));
    return std::move(finding);
  }
};

// One device's commands.
class QueuedWatch {
 public:
  explicit QueuedWatch(const Readings& readings) : readings_(&readings) {}

  void add(const CommandReading& command) {
    const double duration = duration_of(command);
    const bool is_work = command.timing.shape->command_class != CommandClass::kSync;
    if (command.read == bit(kQueued) || command.read == bit(kSubmit)) {
      if (mark_ && mark_->read == command.read && work_since_mark_ > 0) {
        between_.add(*readings_, *mark_, command, work_since_mark_);
      }
      mark_ = command;
      work_since_mark_ = 0;
    } else if (command.read != 0) {
      mark_.reset();
    }
    if (is_work) work_since_mark_ += duration;

    const bool skips_start =
        has(command.read, kEnd) && first_of(command.read) < kStart && !has(command.read, kStart);
    if (skips_start && is_work && !command.timing.first_launch)
      until_end_.add(*readings_, command, command, duration);
  }

  std::optional<Finding> conclude() {
    constexpr double kWorthSaying = 50'000;
    const auto is_far_off = [](const Differences& differences, double less, double more) {
      return more > 2 * less &&
             more - less > kWorthSaying * static_cast<double>(differences.finding.count);
    };
    if (is_far_off(between_, between_.seen, between_.work)) {
      return between_.result(
          "The program read only when two commands were queued, which does not span the work "
          "between them");
    }
    if (is_far_off(until_end_, until_end_.work, until_end_.seen)) {
      return until_end_.result(
          "The program read END without START, so its times include the wait in the queue");
    }
    return std::nullopt;
  }

 private:
  const Readings* readings_;

  std::optional<CommandReading> mark_;  // the latest command read, if only QUEUED or SUBMIT was
  double work_since_mark_ = 0;
  Differences between_;
  Differences until_end_;
};

}  // namespace

const Mistake kTimedFromQueued = {
    watch_each_device<QueuedWatch>,
    {.id = "timed-from-queued",
     .level = Level::kAdvice,
     .summary = "The program times work by QUEUED or SUBMIT.",
     .specification =
         "QUEUED is when the host enqueued a command, and SUBMIT when the driver passed "
         "it to the device. Neither waits for earlier commands to end.",
     .proof =
         "The program read only QUEUED, or only SUBMIT, of commands before and after some work, "
         "and their difference is under half of that work. Or it read one of them with END but "
         "not START, and their difference is over twice the duration. The second is harmless "
         "if the program wants the latency.",
     .consequence = "It measures how fast the host enqueues, or how long the queue is.",
     .remedy = "For one command, take END - START. Between two markers or barriers, take the "
               "difference of their END counters.",
     .example = "Barrier, a kernel of 12 ms, barrier: the two QUEUED counters are 40 us apart.",
     .scope = RulePage::Scope::kProgram}};

}  // namespace clwitness
