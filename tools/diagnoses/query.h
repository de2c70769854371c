#pragma once

#include "tools/base/distribution.h"
#include "tools/base/text.h"
#include "tools/diagnoses/diagnoses.h"

// What the diagnoses share. Each is a query in a file of its own.
namespace clwitness {

// What happens this often is a habit of the program, and no accident of the machine.
inline constexpr std::uint64_t kRecurring = 4;

// The finished commands of one variant, in scope.
struct Launches {
  const Shape* shape = nullptr;
  CommandId first = kNoCommand;
  std::uint64_t count = 0;  // with those that were only counted
  // Of those that have one. First launches are left out, unless there are no others.
  Distribution durations;

  double total() const { return durations.mean() * static_cast<double>(count); }
};

// One trace, within a scope, as the queries see it.
class Inquiry {
 public:
  // Both must outlive this. Idle time and builds are added to `result`.
  Inquiry(const Timings& timings, const Scope& scope, std::optional<Activity>& activity,
          Diagnoses& result);

  const Table& table;
  const Scope& scope;
  const KernelIndex kernels;
  std::vector<Launches> launches;  // by Shape::variant

  const Activity& activity() const { return *activity_; }
  const Diagnoses& so_far() const { return result_; }
  bool has(CommandId id) const;
  bool has_call(std::uint64_t index) const;
  bool is_cpu(const Shape& shape) const;

  // How long the device had nothing to run, for that cause, just before it ran this command.
  std::int64_t idle_before(CommandId id, IdleCause cause) const {
    return idle_before_[static_cast<std::size_t>(cause)][id];
  }
  // Visits each command in scope, device by device, with the one that began before it.
  template <typename Visit>
  void for_each_command(Visit visit) const {
    for (std::size_t device = 0; device < table.info.devices.size(); ++device) {
      CommandId previous = kNoCommand;
      for (const CommandId id : activity().order(device)) {
        if (has(id)) visit(id, previous);
        previous = id;
      }
    }
  }
  // What to multiply by for the parts of the run in which commands were only counted.
  double unrecorded_factor() const { return unrecorded_factor_; }

  // "`blur`", or "READ_BUFFER".
  std::string name(CommandId id) const;
  // " at solver.py:42", " in region `step`", or nothing.
  std::string place(CommandId id) const;
  std::string region_name(RegionId region) const;

  // Fills in the file, and the time of its command unless it has one. Those of one id and subject
  // add up, under the words of the largest.
  void report(Diagnosis diagnosis) const;

 private:
  void add_idle();
  void add_builds();

  const Timings& timings_;
  std::optional<Activity>& activity_;
  Diagnoses& result_;
  std::array<Column<std::int64_t>, kIdleCauses> idle_before_;
  double unrecorded_factor_ = 1;
};

// A sum of times, and the command of the largest.
struct Occurrences {
  std::uint64_t count = 0;
  double time = 0;
  CommandId largest = kNoCommand;
  double largest_time = -1;

  void add(CommandId id, double part) {
    ++count;
    time += part;
    if (part > largest_time) std::tie(largest, largest_time) = std::pair(id, part);
  }
  double mean() const { return time / static_cast<double>(std::max<std::uint64_t>(count, 1)); }
};

struct Query {
  DiagnosisPage page;
  void (*ask)(const Inquiry&);
};

// "`blur`", shortened and printable.
std::string quoted_name(std::string_view name);

}  // namespace clwitness
