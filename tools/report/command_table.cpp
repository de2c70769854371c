#include "tools/report/command_table.h"

#include <algorithm>

namespace clwitness {

void Durations::merge(const Durations& other) {
  each.merge(other.each);
  total += other.total;
  bytes += other.bytes;
}

void KindStatistics::merge(const KindStatistics& other) {
  count += other.count;
  sampled_out += other.sampled_out;
  believed.merge(other.believed);
  corrected |= other.corrected;
  discredited.merge(other.discredited);
  unsampled.merge(other.unsampled);
  if (rule.empty()) rule = other.rule;
}

void merge_tables(CommandTable& run, const CommandTable& file,
                  const std::vector<std::size_t>& devices) {
  for (const auto& [kind, statistics] : file) {
    entry_of(run, {devices.at(kind.device), kind.type, kind.name}).merge(statistics);
  }
}

void CommandTableBuilder::add(const Command& command, const Timing& timing, std::uint32_t kind) {
  if (kind >= entries_.size()) entries_.resize(kind + 1);
  Entry& entry = entries_[kind];
  KindStatistics& statistics = entry.statistics;
  const Shape& shape = *command.shape;
  const bool sampled_out = command.outcome != Outcome::kTimed && shape.event == Shape::Event::kNone;
  ++statistics.count;
  statistics.sampled_out += sampled_out;
  if (timing.basis == Timing::Basis::kUnknown) return;

  const bool bound = timing.basis == Timing::Basis::kHostBound;
  std::int64_t fresh = timing.duration;
  if (bound && shape.queue.in_order && is_known(command.entered)) {
    const HostTime done = command.entered + timing.duration;
    if (entry.bounded_queue == shape.queue.id && done >= entry.bounded_until) {
      fresh = done - std::max(command.entered, entry.bounded_until);
    }
    entry.bounded_queue = shape.queue.id;
    entry.bounded_until = done;
  }
  Durations& durations = !bound        ? statistics.believed
                         : sampled_out ? statistics.unsampled
                                       : statistics.discredited;
  durations.each.add(timing.duration);
  durations.total += static_cast<double>(fresh);
  durations.bytes += static_cast<double>(shape.bytes);
  statistics.corrected |= timing.basis == Timing::Basis::kCorrected;
  if (timing.basis != Timing::Basis::kMeasured && timing.finding && statistics.rule.empty()) {
    statistics.rule = timing.finding->rule;
  }
}

CommandTable CommandTableBuilder::table(const CommandKinds& kinds) const {
  CommandTable table;
  for (std::uint32_t kind = 0; kind < entries_.size(); ++kind) {
    table.emplace(kinds[kind], entries_[kind].statistics);
  }
  return table;
}

bool ran_on_known_device(const Command& command) {
  return command.outcome != Outcome::kFailed && command.shape->queue.id != 0;
}

void CommandTableObserver::on_command(const Command& command) {
  if (!ran_on_known_device(command)) return;
  builder_.add(command, timing_of(command, file_), kinds_.number_of(command.shape));
}

}  // namespace clwitness
