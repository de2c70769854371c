#include "tools/export/table_exporter.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tools/clock/system_clocks.h"
#include "tools/model/error_name.h"
#include "tools/model/shape_text.h"
#include "tools/trace/reader.h"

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

SystemClocks system_clocks_of(const std::filesystem::path& file) {
  struct : TraceObserver {
    SystemClocks clocks;
    void on_snapshot(const ClockSnapshot& snapshot) override { clocks.add(snapshot); }
  } observer;
  read_trace(file, observer);
  return std::move(observer.clocks);
}

class TableExporter : public Exporter, private TraceObserver {
 public:
  explicit TableExporter(std::unique_ptr<RowSink> sink) : sink_(std::move(sink)) {}

  void add(const std::filesystem::path& file, const FileVerdict& verdict, const Selector& selector,
           Progress& progress) override {
    selector_ = &selector;
    places_ = PlaceNames(verdict.info);
    verdict_ = &verdict;
    first_id_ = next_id_;
    system_clocks_ = system_clocks_of(file);
    relabel_from(kNoTime);
    read_trace(file, *this, &progress);
  }

  void finish() override { sink_->finish(); }

 private:
  void on_command(const Command& command) override {
    const Shape& shape = *command.shape;
    const Timing timing = timing_of(command, *verdict_);
    // The SYCL command around an inner one stands for it.
    if (shape.inner || !selector_->has_command(command, timing)) return;
    const std::string type = short_type_name(shape.type);
    const std::string global_size = size_text(shape.global_size);
    const std::string local_size = size_text(shape.local_size);
    const std::string program = hash_text(shape.program);
    const std::string error = error_name(command);
    Cells cells;
    cells[Column::kCommand] = type;
    cells[Column::kName] = shape.name;
    cells[Column::kFunction] = shape.function;
    if (shape.bytes != 0) cells[Column::kBytes] = shape.bytes;
    cells[Column::kOutcome] = outcome_word(command.outcome);
    cells[Column::kGlobalSize] = global_size;
    cells[Column::kLocalSize] = local_size;
    cells[Column::kProgramHash] = program;
    cells[Column::kError] = error;
    cells[Column::kRegion] = places_.region(command.region);
    cells[Column::kCallSite] = places_.call_site(command.call_site);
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
    cells[Column::kClockDisturbed] = disturbed;
    if (!disturbed && system_clocks_.allowance(labelled_since_, until) > 0) {
      relabel_from(command.entered);
    }
  }

  void fill_queue(const Shape& shape, Cells& cells) {
    const Queue& queue = shape.queue;
    // A trace that is still being written may have gained devices since it was judged.
    if (queue.id == 0 || queue.device >= verdict_->info.devices.size()) return;
    const Device& device = verdict_->info.devices[queue.device];
    std::string& device_label = device_labels_[{queue.device, shape.host_clock_counters}];
    if (device_label.empty()) {
      device_label = devices_.take(device.name.empty() ? "unnamed device" : device.name);
    }
    std::string& label = queue_labels_[queue.id];
    if (label.empty()) label = queues_.take(queue_label(verdict_->info, queue));
    cells[Column::kDevice] = device_label;
    cells[Column::kQueue] = label;
    cells[Column::kInOrder] = queue.in_order;
    if (device.resolution) cells[Column::kResolution] = *device.resolution;
  }

  void fill_raw_times(const Command& command, Cells& cells) const {
    const auto raw = [&](HostTime time) -> Cell {
      if (!is_known(time)) return {};
      return verdict_->info.process.host_origin + static_cast<std::uint64_t>(time);
    };
    cells[Column::kHostEnter] = raw(command.entered);
    cells[Column::kHostReturn] = raw(command.returned);
    if (command.outcome == Outcome::kFailed) return;
    cells[Column::kHostDone] = raw(command.seen_done);
    if (std::holds_alternative<std::monostate>(cells[Column::kDevice])) return;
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
    cells[Column::kId] = first_id_ + command.id;
    cells[Column::kWaitList] = wait_list_;
    next_id_ = std::max(next_id_, first_id_ + command.id + 1);
  }

  static void fill_judgement(const Timing& timing, Cells& cells) {
    if (timing.basis != Timing::Basis::kUnknown) {
      cells[Column::kDuration] = static_cast<std::uint64_t>(timing.duration);
      cells[Column::kBasis] = exported_basis(timing.basis);
    }
    if (const Finding* finding = accusation_of(timing)) cells[Column::kFinding] = finding->rule;
  }

  void fill_origin(const Command& command, Cells& cells) const {
    const Process& process = verdict_->info.process;
    cells[Column::kProgram] = process.program;
    if (process.pid != 0) cells[Column::kPid] = std::uint64_t{process.pid};
    if (process.rank) cells[Column::kRank] = std::uint64_t{*process.rank};
    if (command.thread != 0) cells[Column::kThread] = std::uint64_t{command.thread};
  }

  std::unique_ptr<RowSink> sink_;
  UniqueLabels devices_;
  UniqueLabels queues_;
  std::uint64_t next_id_ = 0;
  std::vector<std::uint64_t> wait_list_;

  // Of the current file.
  const FileVerdict* verdict_ = nullptr;
  const Selector* selector_ = nullptr;
  PlaceNames places_;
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
