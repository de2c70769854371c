#include "tools/report/command_table.h"

#include <algorithm>

namespace clwitness {

void Durations::merge(const Durations& other) {
  each.merge(other.each);
  total += other.total;
  share += other.share;
  bytes += other.bytes;
}

void KindStatistics::merge(const KindStatistics& other) {
  count += other.count;
  sampled_out += other.sampled_out;
  batched += other.batched;
  believed.merge(other.believed);
  corrected |= other.corrected;
  discredited.merge(other.discredited);
  unsampled.merge(other.unsampled);
  if (rule.empty()) rule = other.rule;
  if (correction.empty()) correction = other.correction;
}

void merge_tables(CommandTable& run, const CommandTable& file,
                  const std::vector<std::size_t>& devices) {
  for (const auto& [kind, statistics] : file) {
    entry_of(run, {devices.at(kind.device), kind.type, kind.name}).merge(statistics);
  }
}

std::int64_t CommandTableBuilder::Coverage::extend(const CommandRow& row) {
  const HostTime entered = row.command.entered;
  const HostTime done = entered + row.timing.duration;
  const bool continues = row.shape().queue.in_order && queue == row.queue() && done >= until;
  const std::int64_t fresh = done - (continues ? std::max(entered, until) : entered);
  *this = {row.queue(), done};
  return fresh;
}

void CommandTableBuilder::add(const CommandRow& row) {
  const auto& [command, timing, kind] = row;
  if (kind >= entries_.size()) entries_.resize(kind + 1);
  Entry& entry = entries_[kind];
  KindStatistics& statistics = entry.statistics;
  const Shape& shape = *command.shape;
  const bool sampled_out = command.outcome != Outcome::kTimed && shape.event == Shape::Event::kNone;
  ++statistics.count;
  statistics.sampled_out += sampled_out;
  if (timing.basis == Timing::Basis::kUnknown) return;

  const bool bound = timing.basis == Timing::Basis::kHostBound;
  const std::int64_t fresh = bound ? entry.coverage.extend(row) : timing.duration;
  const std::int64_t share =
      bound && !sampled_out ? class_coverage_[shape.command_class].extend(row) : fresh;
  Durations& durations = !bound        ? statistics.believed
                         : sampled_out ? statistics.unsampled
                                       : statistics.discredited;
  durations.each.add(timing.duration);
  durations.total += static_cast<double>(fresh);
  durations.share += static_cast<double>(share);
  durations.bytes += static_cast<double>(shape.bytes);
  statistics.corrected |= timing.basis == Timing::Basis::kCorrected;
  statistics.batched += command.shares_counters && timing.finding == nullptr;
  if (timing.basis == Timing::Basis::kMeasured || timing.finding == nullptr) return;
  std::string& rule = bound ? statistics.rule : statistics.correction;
  if (rule.empty()) rule = timing.finding->rule;
}

CommandTable CommandTableBuilder::table(const CommandKinds& kinds) const {
  CommandTable table;
  for (std::uint32_t kind = 0; kind < entries_.size(); ++kind) {
    table.emplace(kinds[kind], entries_[kind].statistics);
  }
  return table;
}

bool ran_on_known_device(const Command& command, const FileVerdict& file) {
  const Queue& queue = command.shape->queue;
  return command.outcome != Outcome::kFailed && queue.id != 0 && queue.device < file.devices.size();
}

void CommandTableObserver::on_command(const Command& command) {
  if (!ran_on_known_device(command, file_)) return;
  builder_.add({command, timing_of(command, file_), kinds_.number_of(command.shape)});
}

}  // namespace clwitness
