#include "tools/check/check.h"

#include <deque>
#include <utility>

#include "tools/base/parallel.h"
#include "tools/check/device_check.h"
#include "tools/clock/offset_survey.h"
#include "tools/facts/fact_finder.h"
#include "tools/facts/labels.h"
#include "tools/trace/reader.h"
#include "tools/trace/trace_files.h"
#include "tools/verdict/merge.h"

namespace clwitness {
namespace {

// Finds the history of each of a device's clocks.
class DeviceSurvey {
 public:
  explicit DeviceSurvey(const DeviceFacts& facts) : facts_(facts), stream_(facts) {
    for (const RunningClock& clock : stream_.clocks()) surveys_.emplace_back(clock.model);
  }

  void add(const Command& command, const Label& label) {
    if (!facts_.commands_comparable()) return;
    const TimedCommand timed = stream_.next(command, label);
    const bool after_gap = std::exchange(stretch_, command.stretch) != command.stretch;
    // A command on another clock still shows that the device had work.
    for (std::size_t index = 0; index < surveys_.size(); ++index) {
      surveys_[index].add(timed.times.only(index == timed.clock.index ? ~timed.split : 0),
                          after_gap);
    }
  }

  OffsetHistory history(std::size_t domain) { return surveys_[domain].finish(); }

 private:
  const DeviceFacts& facts_;
  FactStream stream_;
  std::deque<OffsetSurvey> surveys_;
  std::uint32_t stretch_ = 0;
};

// One device through the passes. The first finds the facts, and meanwhile runs the rules as if the
// clock were a plain one. If nothing contradicts that, it is the only one.
class DevicePasses {
 public:
  DevicePasses(const Device& device, const Process& process)
      : facts_(device, process), finder_(facts_), check_(facts_) {}

  void on_command(const Command& command, const Label& label) {
    if (survey_) survey_->add(command, label);
    if (!check_) return;
    CheckedCommand checked{check_->with_facts(command, label)};
    if (finder_) finder_->add(checked);
    check_->examine(checked);
  }

  DeviceCheck* check() { return check_ ? &*check_ : nullptr; }

  void end_pass(const SystemClocks& system_clocks, const Integrity& integrity) {
    if (finder_) {
      ClockDomains clocks = finder_->finish(system_clocks, integrity);
      const bool plain_clock = finder_->is_plain(clocks);
      finder_.reset();
      had_conflicts_ = check_->finish();
      if (plain_clock && !had_conflicts_) result = check_->result(false);
      check_.reset();
      facts_.clocks = std::move(clocks);
      if (!result) survey_.emplace(facts_);
    } else if (survey_) {
      for (std::size_t index = 0; index < facts_.clocks.domains.size(); ++index) {
        facts_.clocks.domains[index].history = survey_->history(index);
      }
      survey_.reset();
      check_.emplace(facts_);
    } else if (check_) {
      check_->finish();
      result = check_->result(had_conflicts_);
      check_.reset();
    }
  }

  std::optional<DeviceResult> result;

 private:
  DeviceFacts facts_;
  std::optional<FactFinder> finder_;
  std::optional<DeviceSurvey> survey_;
  std::optional<DeviceCheck> check_;
  bool had_conflicts_ = false;
};

// Hands each part of a trace to its device.
class TraceCheck : public TraceObserver {
 public:
  explicit TraceCheck(const TraceSource& source) {
    file_.info = source(*this);
    info_ = &file_.info;
    first_pass_ = false;
    add_devices(info_->devices.size());
    while (!end_pass()) source(*this);
  }

  FileVerdict verdict() && {
    for (DevicePasses& device : devices_) {
      for (Finding& finding : device.result->findings) {
        finding.device = file_.devices.size();
        finding.witness.file = file_.info.path;
        finding.witness.host_origin = file_.info.process.host_origin;
        file_.findings.push_back(std::move(finding));
      }
      file_.devices.push_back(std::move(device.result->verdict));
    }
    return std::move(file_);
  }

  void on_begin(const TraceInfo& info) override {
    if (first_pass_) info_ = &info;
  }

  void on_command(const Command& command) override {
    if (DevicePasses* device = device_of(*command.shape)) {
      device->on_command(command, labels_.of(command.shape));
    }
  }

  void on_query(const ProfilingQuery& query) override {
    DevicePasses* device = device_of(*query.command->shape);
    if (device == nullptr || device->check() == nullptr) return;
    device->check()->on_query(query, labels_.of(query.command->shape));
  }

  void on_timer_sample(const TimerSample& sample) override {
    DevicePasses* device = device_at(sample.device);
    if (device != nullptr && device->check() != nullptr) device->check()->on_timer_sample(sample);
  }

  void on_snapshot(const ClockSnapshot& snapshot) override {
    if (first_pass_) system_clocks_.add(snapshot);
  }

 private:
  void add_devices(std::size_t count) {
    while (devices_.size() < count) {
      devices_.emplace_back(info_->devices.at(devices_.size()), info_->process);
    }
  }

  // Null for a device that a trace still being written has gained since the first pass.
  DevicePasses* device_at(std::size_t index) {
    if (first_pass_) add_devices(index + 1);
    return index < devices_.size() ? &devices_[index] : nullptr;
  }

  DevicePasses* device_of(const Shape& shape) {
    return shape.queue.id != 0 ? device_at(shape.queue.device) : nullptr;
  }

  // Returns whether it was the last.
  bool end_pass() {
    bool last = true;
    for (DevicePasses& device : devices_) {
      device.end_pass(system_clocks_, file_.info.integrity);
      last &= device.result.has_value();
    }
    return last;
  }

  bool first_pass_ = true;
  const TraceInfo* info_ = nullptr;
  Labels labels_;
  SystemClocks system_clocks_;
  std::deque<DevicePasses> devices_;
  FileVerdict file_;
};

FileVerdict judge_counters(const TraceSource& source) { return TraceCheck(source).verdict(); }

}  // namespace

FileVerdict check_trace(const TraceSource& source) {
  return with_durations(source, judge_counters);
}

FileVerdict check_file(const std::filesystem::path& file, Progress* progress) {
  bool again = false;
  return check_trace([&](TraceObserver& observer) {
    if (std::exchange(again, true) && progress != nullptr) progress->extend(total_size({file}));
    return read_trace(file, observer, progress);
  });
}

RunVerdict check_files(const std::vector<std::filesystem::path>& files, const KnownFaults& known) {
  Progress progress("checking", total_size(files));
  VerdictMerger merger(known);
  parallel_in_order(
      files.size(), [&](std::size_t index) { return check_file(files[index], &progress); },
      [&](const FileVerdict& file) { merger.add(file); });
  return merger.result();
}

}  // namespace clwitness
