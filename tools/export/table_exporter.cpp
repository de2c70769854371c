#include "tools/export/table_exporter.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tools/clock/system_clocks.h"
#include "tools/model/error_name.h"
#include "tools/model/shape_text.h"
#include "tools/table/observer.h"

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

constexpr std::string_view outcome_word(Outcome outcome) {
  constexpr std::string_view kNames[] = {"timed", "untimed", "failed", "pending", "lost"};
  return kNames[static_cast<std::size_t>(outcome)];
}

class TableExporter : public Exporter, private TraceObserver {
 public:
  explicit TableExporter(std::unique_ptr<RowSink> sink) : sink_(std::move(sink)) {}

  void add(const JudgedTrace& trace, const Selector& selector) override {
    const FileVerdict& verdict = trace.verdict();
    selector_ = &selector;
    places_ = PlaceNames(verdict.info);
    verdict_ = &verdict;
    first_id_ = next_id_;
    timings_ = &trace.timings();
    states_.assign(trace.table().kinds.size(), "");
    for (const DurationRow& row : verdict.durations) {
      states_[row.kind.id] = state_name(row.total.all.state());
    }
    system_clocks_ = {};
    for (const ClockSnapshot& snapshot : trace.table().snapshots) system_clocks_.add(snapshot);
    relabel_from(kNoTime);
    walk(trace.table());
  }

  void finish() override { sink_->finish(); }

 private:
  void on_command(const Command& command) override {
    const Shape& shape = *command.shape;
    const Timing timing = timings_->of(command.id);
    // The SYCL command around an inner one stands for it.
    if (shape.inner || !selector_->has_command(*timings_, command.id)) return;
    const std::string type = short_type_name(shape.type);
    const std::string global_size = size_text(shape.global_size);
    const std::string local_size = size_text(shape.local_size);
    const std::string program = hash_text(shape.program);
    const std::string error = error_name(command);
    Cells cells;
    cells[CsvColumn::kCommand] = type;
    cells[CsvColumn::kName] = shape.name;
    cells[CsvColumn::kFunction] = shape.function;
    if (shape.bytes != 0) cells[CsvColumn::kBytes] = shape.bytes;
    cells[CsvColumn::kOutcome] = outcome_word(command.outcome);
    cells[CsvColumn::kGlobalSize] = global_size;
    cells[CsvColumn::kLocalSize] = local_size;
    cells[CsvColumn::kProgramHash] = program;
    cells[CsvColumn::kError] = error;
    cells[CsvColumn::kRegion] = places_.regions[command.region];
    cells[CsvColumn::kCallSite] = places_.call_sites[command.call_site];
    fill_disturbance(command, cells);
    fill_queue(shape, cells);
    fill_raw_times(command, cells);
    fill_ids(command, cells);
    fill_judgement(timing, cells);
    fill_origin(command, cells);
    sink_->write(cells);
  }

  void relabel_from(HostTime time) {
    labelled_since_ = time;
    device_labels_.clear();
    queue_labels_.clear();
  }

  // A step, slew or suspend of the system's clocks excuses the same in a device's, but a table has
  // no record of it. So commands that meet one are marked, and those after it get new labels.
  void fill_disturbance(const Command& command, Cells& cells) {
    const HostTime until = std::max({command.returned, command.seen_done, labelled_since_});
    const bool disturbed = system_clocks_.allowance(command.entered, until) > 0;
    cells[CsvColumn::kClockDisturbed] = disturbed;
    if (!disturbed && system_clocks_.allowance(labelled_since_, until) > 0) {
      relabel_from(command.entered);
    }
  }

  void fill_queue(const Shape& shape, Cells& cells) {
    const Queue& queue = shape.queue;
    if (shape.kind == nullptr) return;
    const Device& device = verdict_->info.devices[queue.device];
    std::string& device_label = device_labels_[{queue.device, shape.host_clock_counters}];
    if (device_label.empty()) {
      device_label = devices_.take(device.name.empty() ? "unnamed device" : device.name);
    }
    std::string& label = queue_labels_[queue.id];
    if (label.empty()) label = queues_.take(queue_label(verdict_->info, queue));
    cells[CsvColumn::kDevice] = device_label;
    cells[CsvColumn::kQueue] = label;
    cells[CsvColumn::kInOrder] = queue.in_order;
    if (device.resolution) cells[CsvColumn::kResolution] = *device.resolution;
  }

  void fill_raw_times(const Command& command, Cells& cells) const {
    const auto raw = [&](HostTime time) -> Cell {
      if (!is_known(time)) return {};
      return verdict_->info.process.host_origin + static_cast<std::uint64_t>(time);
    };
    cells[CsvColumn::kHostEnter] = raw(command.entered);
    cells[CsvColumn::kHostReturn] = raw(command.returned);
    if (command.outcome == Outcome::kFailed) return;
    cells[CsvColumn::kHostDone] = raw(command.seen_done);
    if (std::holds_alternative<std::monostate>(cells[CsvColumn::kDevice])) return;
    for (const Counter counter : kAllCounters) {
      const Reading& reading = command.counters[counter];
      if (reading.has_value()) cells[column_of(counter)] = reading.value;
    }
  }

  // Ids run on from file to file.
  void fill_ids(const Command& command, Cells& cells) {
    wait_list_.clear();
    for (const EventRef& event : command.wait_list) {
      // A failed barrier held nothing back.
      if (event.user_event || command.outcome == Outcome::kFailed) continue;
      wait_list_.push_back(first_id_ + event.id);
    }
    cells[CsvColumn::kId] = first_id_ + command.id;
    cells[CsvColumn::kWaitList] = wait_list_;
    next_id_ = std::max(next_id_, first_id_ + command.id + 1);
  }

  void fill_judgement(const Timing& timing, Cells& cells) const {
    if (timing.finished()) cells[CsvColumn::kState] = states_[timing.shape->kind->id];
    if (timing.basis != Timing::Basis::kUnknown) {
      cells[CsvColumn::kDuration] = static_cast<std::uint64_t>(timing.duration);
      cells[CsvColumn::kBasis] = basis_name(timing.basis);
    }
    if (const Finding* finding = timing.finding) cells[CsvColumn::kFinding] = finding->rule;
  }

  void fill_origin(const Command& command, Cells& cells) const {
    const Process& process = verdict_->info.process;
    cells[CsvColumn::kProgram] = process.program;
    if (process.pid != 0) cells[CsvColumn::kPid] = std::uint64_t{process.pid};
    if (process.rank) cells[CsvColumn::kRank] = std::uint64_t{*process.rank};
    if (command.thread != 0) cells[CsvColumn::kThread] = std::uint64_t{command.thread};
  }

  std::unique_ptr<RowSink> sink_;
  UniqueLabels devices_;
  UniqueLabels queues_;
  std::uint64_t next_id_ = 0;
  std::vector<std::uint64_t> wait_list_;

  // Of the current file.
  const FileVerdict* verdict_ = nullptr;
  const Timings* timings_ = nullptr;
  const Selector* selector_ = nullptr;
  PlaceNames places_;
  std::vector<std::string_view> states_;  // by kind
  std::uint64_t first_id_ = 0;
  SystemClocks system_clocks_;
  HostTime labelled_since_ = kNoTime;
  // By device, and by whether the counters are on the host's clock instead of the device's.
  std::map<std::pair<std::uint32_t, bool>, std::string> device_labels_;
  std::map<std::uint32_t, std::string> queue_labels_;
};

}  // namespace

std::unique_ptr<Exporter> table_exporter(std::unique_ptr<RowSink> sink) {
  return std::make_unique<TableExporter>(std::move(sink));
}

}  // namespace clwitness
