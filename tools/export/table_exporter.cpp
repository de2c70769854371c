#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tools/clock/system_clocks.h"
#include "tools/export/export.h"
#include "tools/export/place_names.h"
#include "tools/export/row_writer.h"
#include "tools/model/error_name.h"

namespace clwitness {
namespace {

// Gives out "GPU", then "GPU #2", and never the same label twice.
class UniqueLabels {
 public:
  std::string take(const std::string& wanted) {
    std::uint64_t& uses = uses_[wanted];
    std::string label = wanted;
    while (++uses > 1) {
      label = fmt::format("{} #{}", wanted, uses);
      if (uses_.try_emplace(label, 1).second) break;
    }
    return label;
  }

 private:
  std::map<std::string, std::uint64_t> uses_;
};

// What runs on from file to file.
struct RowNames {
  UniqueLabels devices;
  UniqueLabels queues;
  std::uint64_t next_id = 0;
};

constexpr std::string_view outcome_word(Outcome outcome) {
  constexpr std::string_view kNames[] = {"timed", "untimed", "failed", "pending", "lost"};
  return kNames[static_cast<std::size_t>(outcome)];
}

template <typename Value>
std::optional<Value> known_if(bool known, Value value) {
  return known ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> unless_zero(std::uint64_t value) {
  return known_if(value != 0, value);
}

// The rows of one trace file.
class FileRows {
 public:
  FileRows(const JudgedTrace& trace, RowNames& names)
      : trace_(trace), names_(names), states_(trace.table().kinds.size()) {
    for (const DurationRow& row : trace.verdict().durations) {
      states_[row.kind.id] = state_name(row.total.all.state());
    }
    for (const ClockSnapshot& snapshot : trace.table().snapshots) system_clocks_.add(snapshot);
  }

  void write(const Command& command, RowWriter& writer) {
    const Shape& shape = *command.shape;
    const Process& process = info_.process;
    const Timing timing = trace_.timings().of(command.id);
    const bool failed = command.outcome == Outcome::kFailed;
    const bool on_device = shape.kind != nullptr;
    const bool judged = timing.basis != Timing::Basis::kUnknown;
    const bool disturbed = meets_disturbance(command);
    const auto raw = [&](HostTime time) {
      return known_if(is_known(time), process.host_origin + static_cast<std::uint64_t>(time));
    };
    const auto counter = [&](Counter which) {
      const Reading& reading = command.counters[which];
      return known_if(reading.has_value() && on_device && !failed, reading.value);
    };
#define CLWITNESS_WRITE_CELL(id, name, value, meaning) writer.cell(name, value);
    CLWITNESS_CSV_COLUMNS(CLWITNESS_WRITE_CELL)
    writer.end_row();
    names_.next_id = first_id_ + command.id + 1;
  }

 private:
  // A step, slew or suspend of the system's clocks excuses the same in a device's, but a table has
  // no record of it. So commands that meet one are marked, and those after it get new labels.
  bool meets_disturbance(const Command& command) {
    const HostTime until = std::max({command.returned, command.seen_done, labelled_since_});
    if (system_clocks_.allowance(command.entered, until) > 0) return true;
    if (system_clocks_.allowance(labelled_since_, until) > 0) {
      labelled_since_ = command.entered;
      device_labels_.clear();
      queue_labels_.clear();
    }
    return false;
  }

  std::string_view label_of_device(const Shape& shape) {
    std::string& label = device_labels_[{shape.queue.device, shape.host_clock_counters}];
    const std::string& name = info_.devices[shape.queue.device].name;
    if (label.empty()) label = names_.devices.take(name.empty() ? "unnamed device" : name);
    return label;
  }

  std::string_view label_of_queue(const Shape& shape) {
    std::string& label = queue_labels_[shape.queue.id];
    if (label.empty()) label = names_.queues.take(queue_label(info_, shape.queue));
    return label;
  }

  std::vector<std::uint64_t> awaited_ids(const Command& command) const {
    std::vector<std::uint64_t> ids;
    for (const EventRef& event : command.wait_list) {
      // A failed barrier held nothing back.
      if (event.user_event || command.outcome == Outcome::kFailed) continue;
      ids.push_back(first_id_ + event.id);
    }
    return ids;
  }

  const JudgedTrace& trace_;
  const TraceInfo& info_ = trace_.verdict().info;
  RowNames& names_;
  std::uint64_t first_id_ = names_.next_id;
  PlaceNames places_{info_};
  std::vector<std::string_view> states_;  // by kind
  SystemClocks system_clocks_;
  HostTime labelled_since_ = kNoTime;
  // By device, and by whether the counters are on the host's clock instead of the device's.
  std::map<std::pair<std::uint32_t, bool>, std::string> device_labels_;
  std::map<std::uint32_t, std::string> queue_labels_;
};

}  // namespace

void export_table(const EachTrace& each_trace, RowSyntax syntax, OutputFile& output) {
  RowWriter writer(output, syntax);
  RowNames names;
  each_trace([&](const JudgedTrace& trace, const Selector& selector) {
    const Table& table = trace.table();
    FileRows rows(trace, names);
    for (CommandId id = 0; id < table.commands.size; ++id) {
      // The SYCL command around an inner one stands for it.
      if (table.shape_of(id).inner || !selector.has_command(trace.timings(), id)) continue;
      rows.write(table.command(id), writer);
    }
  });
  writer.flush();
}

}  // namespace clwitness
