#include "tools/durations/duration_check.h"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "tools/base/text.h"

namespace clwitness::durations {
namespace {

// In nanoseconds.
std::int64_t tick_of(const DeviceVerdict& device) {
  const std::uint64_t tick = device.clock.tick.value_or(device.device.resolution.value_or(1));
  return static_cast<std::int64_t>(std::min<std::uint64_t>(tick, INT32_MAX));
}

bool corrects(const Finding& finding, const Row& row) { return finding.factor && row.unit != 1; }

// The gravest finding on the row's durations. One that was corrected for comes last.
const Finding* finding_on(const Row& row, const FileVerdict& file) {
  const auto gravity = [&](const Finding& finding) {
    return std::tuple(!corrects(finding, row), finding.level, wrong_durations(finding, row));
  };
  const Finding* gravest = nullptr;
  for (const Finding& finding : file.findings) {
    if (wrong_durations(finding, row) == 0) continue;
    if (gravest == nullptr || gravity(finding) > gravity(*gravest)) gravest = &finding;
  }
  return gravest;
}

void mark_suspect(const Finding& finding, DeviceVerdict& device) {
  for (const auto& [row, count] : finding.wrong_durations) {
    for (const Counter counter : finding.counters) {
      Trust& cell = device.trust[row.first][counter];
      cell.wrong += count;
      cell.checked = std::max(cell.checked, cell.wrong);
      if (cell.state >= Trust::State::kSuspect) continue;
      cell.state = Trust::State::kSuspect;
      cell.rule = finding.rule;
    }
  }
  device.verdict = std::max(device.verdict, Verdict::kSuspect);
}

}  // namespace

DurationCheck::DurationCheck(UnitOf unit_of)
    : index_(std::move(unit_of)),
      mistakes_(make_mistake_rules()),
      log_([this](const ReadCommand& command) {
        readings_.add(command);
        if (info_->process.source == Process::Source::kTable) return;
        for (const auto& rule : mistakes_) rule->on_read(command);
      }) {}

void DurationCheck::on_command(const Command& command) {
  const Shape& shape = *command.shape;
  const bool never_ran = command.outcome == Outcome::kFailed ||
                         (command.outcome == Outcome::kPending && !is_known(command.implied_done));
  if (shape.queue.id == 0 || never_ran) return;
  Series& series = index_.of(command.shape);
  Launch launch = launch_of(command, series);
  ++series.launches;
  entry_of(bounds_, launch.row()).add(command, launch);
  if (launch.timed) sampler_.count(launch);
  if (shape.blocking && launch.bounded()) waits_.add(launch.entered, launch.returned);
  place(launch, command);

  if (shape.inner) return;
  log_.add(launch);
  if (info_->process.source == Process::Source::kTable) log_.add_all_counters(command);
  if (is_known(command.released)) {
    for (const auto& rule : mistakes_) rule->on_gated(command, launch);
  }
}

DurationCheck::DeviceWork& DurationCheck::work_on(std::size_t device) {
  while (work_.size() <= device) work_.emplace_back(bounds_);
  return work_[device];
}

void DurationCheck::place(Launch& launch, const Command& command) {
  const Row& row = launch.row();
  DeviceWork& work = work_on(row.device);
  if (launch.timed && work.common_divisor != 1) {
    if (!work.first_start) work.first_start = launch.start;
    work.common_divisor = std::gcd(work.common_divisor, span_ns(*work.first_start, launch.end, 1));
  }

  if (first_queue_ == 0 && !row.inner) first_queue_ = launch.queue;
  several_queues_ |= launch.queue != first_queue_ && !row.inner;
  const bool waits_elsewhere =
      command.has_wait_list && (several_queues_ || is_known(command.released));
  if (row.command_class == CommandClass::kSync && !waits_elsewhere) return;
  if (row.command_class == CommandClass::kSync || !launch.fits()) {
    work.stretch.disturb(launch.entered, launch.done);
    return;
  }
  // A driver may copy a buffer to the device when a kernel first uses it there.
  const bool changes_device = !row.inner && std::exchange(latest_device_, row.device) != row.device;
  const bool moves_memory = row.command_class == CommandClass::kKernel && fresh_memory_;
  if (row.command_class == CommandClass::kKernel && !row.inner) fresh_memory_ = false;
  fresh_memory_ |= row.command_class == CommandClass::kMapping;
  launch.held = waits_elsewhere || changes_device || moves_memory ||
                work.stretch.has_untimed_work_at(launch.ready);

  if (work.stretch.ends_before(launch)) {
    hand_on(work, true);
  } else if (work.stretch.is_full()) {
    hand_on(work, false);
  }
  work.stretch.add(launch);
}

void DurationCheck::hand_on(DeviceWork& work, bool ended) {
  work.stretch.hand_on(ended, [&](const BusyStretch& stretch) {
    sampler_.add(stretch, ended, waits_);
    work.chains.add(stretch);
    if (ended) {
      work.chains.close_all();
    } else {
      work.chains.keep_open();
    }
  });
}

void DurationCheck::disturb_all(HostTime time) {
  for (DeviceWork& work : work_) work.stretch.disturb(time);
}

void DurationCheck::on_call(const Call& call) {
  waits_.add(call);
  fresh_memory_ |= call.kind == Call::Kind::kAllocate;
  // The driver may free a buffer, or call the program back, before it lets a wait end.
  if (call.kind == Call::Kind::kOther) disturb_all(call.entered);
}

void DurationCheck::on_query(const ProfilingQuery& query) {
  const Command& command = *query.command;
  if (command.shape->queue.id == 0 || command.shape->inner) return;
  log_.add(query);
  // A SYCL runtime refuses a query that is not allowed before the recorder sees it.
  if (info_->devices[command.shape->queue.device].api == Api::kSycl) return;
  const bool sound = command.shape->queue.profiling == Queue::Profiling::kAsked &&
                     is_known(command.seen_done) && command.seen_done <= query.entered;
  if (sound) return;
  const Launch launch = launch_of(command, index_.of(command.shape));
  for (const auto& rule : mistakes_) rule->on_doubtful_query(query, launch);
}

void DurationCheck::on_user_event_query(std::uint64_t event) {
  for (const auto& rule : mistakes_) rule->on_user_event_query(event);
}

void DurationCheck::on_skipped(const Skipped& skipped) {
  if (!skipped.shape || skipped.shape->queue.id == 0) return;
  entry_of(bounds_, *index_.of(skipped.shape).row).add_skipped(skipped.count);
}

bool DurationCheck::used_units(const UnitOf& unit_of) const {
  return std::ranges::all_of(
      index_.rows(), [&](const Row& row) { return row.unit == unit_of(row.device, row.type); });
}

void DurationCheck::suspect_shortfalls(std::size_t device, FileVerdict& file) const {
  std::vector<const SeriesSamples*> unexplained;
  for (const SeriesSamples& samples : sampler_.series()) {
    if (samples.series == nullptr || samples.series->row->device != device) continue;
    const Row& row = *samples.series->row;
    const Finding* known = finding_on(row, file);
    const bool explained = known != nullptr && !corrects(*known, row) &&
                           2 * wrong_durations(*known, row) >= samples.timed;
    if (!explained) unexplained.push_back(&samples);
  }
  const std::int64_t divisor = work_[device].common_divisor;
  if (divisor == 0) return;
  const std::vector<Shortfall> shortfalls = find_shortfalls(
      unexplained,
      std::max(tick_of(file.devices[device]), std::min<std::int64_t>(divisor, INT32_MAX)));
  if (shortfalls.empty()) return;
  mark_suspect(file.findings.emplace_back(duration_collapsed(shortfalls)), file.devices[device]);
}

DurationRow DurationCheck::result_of(const Row& row, const FileVerdict& file) const {
  const RowBounds& bounds = bounds_[row.index];
  const auto tick = static_cast<double>(tick_of(file.devices[row.device]));
  const bool trust_neighbours = std::ranges::none_of(file.findings, [&](const Finding& finding) {
    return finding.device == row.device && finding.affects_durations &&
           finding.rule != kDurationCollapsed.id && !corrects(finding, row);
  });
  DurationRow result = bounds.result(row, tick, trust_neighbours);
  result.reads = readings_.reads(row, bounds.confirmation(row, tick));

  if (const Finding* finding = finding_on(row, file)) {
    result.rule = finding->rule;
    result.wrong = std::min(wrong_durations(*finding, row), result.count);
    if (!corrects(*finding, row)) {
      result.state = DurationState::kWrong;
    } else if (result.state == DurationState::kConfirmed) {
      result.state = DurationState::kCorrected;
    }
  }
  const bool useless =
      result.state == DurationState::kWrong || result.confirmation.doubt > Doubt::kNoHostTimes;
  if (useless) bounds.use_host_total(result);
  return result;
}

void DurationCheck::note_not_isolated(FileVerdict& file) const {
  std::map<std::size_t, std::uint64_t> by_device;
  for (const Row& row : index_.rows()) {
    if (row.command_class != CommandClass::kSync)
      by_device[row.device] += bounds_[row.index].not_isolated();
  }
  for (const auto& [device, count] : by_device) {
    if (count == 0 || file.devices[device].device.api != Api::kOpenCl) continue;
    file.devices[device].notes.push_back(fmt::format(
        "Not isolated: {}. Such a command waited for a user event or another thread, or ran too "
        "long, so --serialize let it run as it was.",
        counted(count, "command")));
  }
}

void DurationCheck::conclude(FileVerdict& file) {
  info_ = &file.info;
  for (DeviceWork& work : work_) hand_on(work, true);
  log_.finish();
  bounds_.resize(index_.rows().size());
  // A trace that is still being written may have gained a device since it was judged.
  if (file.devices.empty() || work_.size() > file.devices.size()) return;

  const std::size_t first_finding = file.findings.size();
  for (std::size_t device = 0; device < work_.size(); ++device) suspect_shortfalls(device, file);
  const std::map<const Row*, WrongReads> wrong_reads = readings_.wrong_reads(file);
  const std::map<const Row*, std::string> across_clocks = readings_.reads_across_clocks(file);
  for (const Row& row : index_.rows()) {
    if (row.inner) continue;
    DurationRow result = result_of(row, file);
    if (const auto wrong = wrong_reads.find(&row); wrong != wrong_reads.end()) {
      result.reads.wrong = wrong->second.count;
      result.reads.wrong_durations = wrong->second.durations;
      result.reads.rule = wrong->second.rule;
    } else if (const auto across = across_clocks.find(&row); across != across_clocks.end()) {
      result.reads.two_clocks = across->second;
    }
    if (result.count > 0) file.durations.push_back(std::move(result));
  }

  if (file.info.process.serialized) note_not_isolated(file);
  for (const auto& rule : mistakes_) rule->conclude(file.findings);
  if (file.info.process.source != Process::Source::kTable) {
    std::ranges::move(discredited_counter_read(wrong_reads), std::back_inserter(file.findings));
  }
  for (Finding& finding : std::span(file.findings).subspan(first_finding)) {
    finding.witness.file = file.info.path;
    finding.witness.host_origin = file.info.process.host_origin;
  }
}

}  // namespace clwitness::durations
