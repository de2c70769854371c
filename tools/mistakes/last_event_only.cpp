#include <fmt/core.h>

#include <set>

#include "tools/base/distribution.h"
#include "tools/base/text.h"
#include "tools/mistakes/mistakes.h"

namespace clwitness {
namespace {

// Kernels whose counters the program did not read.
struct Unread {
  std::uint64_t count = 0;
  double time = 0;
  CommandReading longest;

  void add(const CommandReading& kernel) {
    if (count++ == 0 || duration_of(kernel) > duration_of(longest)) longest = kernel;
    time += duration_of(kernel);
  }
};

// Times at which the program read one command's duration, after kernels that it did not time.
struct Omissions {
  Finding finding = finding_of(kLastEventOnly.page);
  double read = 0;
  double missed = 0;
  Unread unread;  // in the latest case
  CommandReading last;

  void add(const Unread& before, const CommandReading& command) {
    if (std::isnan(before.time + duration_of(command))) return;
    count_command(finding, command.kind(), command.id, kDurationCounters);
    read += duration_of(command);
    missed += before.time;
    unread = before;
    last = command;
  }

  Finding result(const Readings& readings, std::string_view message) {
    const auto each = [&](double total) {
      return duration_text(total / static_cast<double>(finding.count));
    };
    finding.message = fmt::format("{} ({}).", message, counted(finding.count, "time"));
    finding.witness = {
        .argument = fmt::format(
            "On average the timed command took {}, and the others {}: {} in all. It timed "
            "command {}, for example, but not the {} before it.",
            each(read), each(missed), each(read + missed), last.id,
            unread.count == 1 ? "kernel" : counted(unread.count, "kernel")),
        .stamps = {readings.stamp(unread.longest, kStart), readings.stamp(last, kStart),
                   readings.stamp(last, kEnd)},
        .device_ns = nearest_integer(unread.time + duration_of(last))};
    return std::move(finding);
  }
};

// One device's commands.
class LastEventWatch {
 public:
  explicit LastEventWatch(const Readings& readings) : readings_(&readings) {}

  void add(const CommandReading& command) {
    const CommandClass command_class = command.timing.shape->command_class;
    if (command_class == CommandClass::kKernel) add_to_batch(command);
    follows_mark_ =
        command.read != 0 && (command_class != CommandClass::kKernel || !command.has_duration());
    if (command.read == 0) {
      if (command_class == CommandClass::kKernel) since_read_.add(command);
      return;
    }
    read_rows_.insert(&command.kind());
    // A program that reads a marker's SUBMIT as well prints all it can get, or subtracts markers.
    const bool times_work = command_class != CommandClass::kSync || !has(command.read, kSubmit);
    if (command.has_duration() && times_work) {
      ++durations_read_;
      if (since_read_.count > 0 && since_read_.time >= duration_of(command) / 4) {
        by_unread_row_[&since_read_.longest.kind()].add(since_read_, command);
      }
    }
    since_read_ = {};
  }

  std::optional<Finding> conclude() {
    end_batch();
    // A short kernel that only prepares the timed one is left out on purpose.
    if (batches_.finding.count > 0 && batches_.missed >= batches_.read / 10) {
      return batches_.result(
          *readings_,
          "The program ran several kernels between two waits, and read only the last one's "
          "counters");
    }
    // Warm-ups, set-up and launches that are only sampled do not come before nearly every reading
    // as a kernel that is never timed.
    for (auto& [row, omissions] : by_unread_row_) {
      const std::uint64_t count = omissions.finding.count;
      // One that also runs after the last reading follows the timed work, and is no part of it.
      if (since_read_.count > 0 && &since_read_.longest.kind() == row) continue;
      if (read_rows_.contains(row) || count < 3 || 4 * count < 3 * durations_read_) continue;
      return omissions.result(
          *readings_,
          omissions.last.timing.shape->command_class == CommandClass::kSync
              ? "The program read a marker's or barrier's own duration, which leaves out the "
                "kernels before it"
          : omissions.last.kind().is_kernel()
              ? "The program timed one kernel, but never another that runs before it"
              : "The program timed a transfer, but never the kernels that run before it");
    }
    return std::nullopt;
  }

 private:
  const Readings* readings_;

  // Kernels that were in flight together.
  struct Batch {
    Unread earlier;
    std::optional<CommandReading> last;
    HostTime done = kNoTime;
    bool read_another = false;
  };

  void add_to_batch(const CommandReading& kernel) {
    if (kernel.timing.window.begin >= batch_.done) end_batch();
    batch_.read_another |= follows_mark_;
    if (batch_.last) {
      batch_.read_another |= batch_.last->read != 0;
      batch_.earlier.add(*batch_.last);
    }
    batch_.last = kernel;
    batch_.done = is_known(kernel.timing.window.end) ? kernel.timing.window.end : INT64_MAX;
  }

  void end_batch() {
    if (batch_.earlier.count > 0 && !batch_.read_another && batch_.last->has_duration()) {
      batches_.add(batch_.earlier, *batch_.last);
    }
    batch_ = {};
  }

  Batch batch_;
  Omissions batches_;
  // The program may time the next kernel from the END of the latest command.
  bool follows_mark_ = false;

  Unread since_read_;
  std::uint64_t durations_read_ = 0;
  std::set<const CommandKind*> read_rows_;
  std::map<const CommandKind*, Omissions> by_unread_row_;
};

}  // namespace

const Mistake kLastEventOnly = {
    watch_each_device<LastEventWatch>,
    {.id = "last-event-only",
     .level = Level::kAdvice,
     .summary = "The program times only the last of several commands.",
     .specification = "An event's counters describe its own command, not those enqueued before it.",
     .proof =
         "Several kernels were in flight between two waits, and the program read START and END "
         "of the last alone. Or nearly every command that it timed came after a kernel "
         "that it never times. Both are harmless if the others only warm up or reset data.",
     .consequence = "Libraries that launch several kernels often return only the last one's event, "
                    "so the operation seems much faster than it is.",
     .remedy = "Add up the events of all the kernels, or take the last END less the first START. "
               "clwitness report lists every kernel.",
     .example = "A routine runs passes of 6 ms and 1 ms, and returns the second event: 1 ms.",
     .scope = RulePage::Scope::kProgram}};

}  // namespace clwitness
