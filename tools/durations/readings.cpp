#include "tools/durations/readings.h"

#include "tools/durations/rules/rules.h"

namespace clwitness::durations {
namespace {

constexpr std::size_t kMaxListed = 1U << 17;

CounterMask unrepaired(const ReadCommand& command) { return command.read & ~command.repaired; }

// Which of the counters `read` the finding makes useless on a command that it covers.
CounterMask spoilt(CounterMask read, const Finding& finding, const Row& row,
                   const TrustTable& trust) {
  const auto cells = trust.find(row.type);
  CounterMask wrong = 0;
  for (const Counter counter : finding.counters) {
    if (cells == trust.end() || cells->second[counter].wrong > 0) wrong |= bit(counter);
  }
  // START and END that moved together still give the duration.
  const bool only_duration = (read & ~bit(kComplete)) == kDurationCounters;
  if (only_duration && (wrong & kDurationCounters) != 0 && wrong_durations(finding, row) == 0 &&
      row.command_class != CommandClass::kSync) {
    return 0;
  }
  return read & wrong;
}

}  // namespace

std::uint64_t wrong_durations(const Finding& finding, const Row& row) {
  if (finding.device != row.device || finding.level == Level::kAdvice) return 0;
  if (finding.wrong_durations.empty()) {
    const bool touched =
        std::ranges::count(finding.command_types, row.type) > 0 &&
        std::ranges::count(finding.counters, kStart) + std::ranges::count(finding.counters, kEnd) >
            0;
    return touched ? finding.count : 0;
  }
  const auto found = finding.wrong_durations.find({row.type, row.name});
  return found != finding.wrong_durations.end() ? found->second : 0;
}

void Readings::add(const ReadCommand& command) {
  if (command.read == 0) return;
  RowReads& row = entry_of(rows_, command.row());
  row.row = &command.row();
  ++row.reads.commands;
  row.reads.durations += command.has_duration() ? 1 : 0;
  row.reads.repaired += command.repaired != 0 ? 1 : 0;
  row.reads.wrong += command.too_early ? 1 : 0;
  row.any_end |= has(command.read, kEnd);
  row.any_untimed |= !command.timed && has(unrepaired(command), kEnd);
  ++row.by_unrepaired[unrepaired(command)];
  if (listed_.size() < kMaxListed) listed_.push_back(command);

  const bool repaired = command.has_duration() && (command.repaired & kDurationCounters) != 0;
  if (!repaired || !is_known(command.entered) || !is_known(command.done)) return;
  Repaired& sums = command.first ? row.first : row.warm;
  sums.given += static_cast<double>(device_gap(command.from, command.to));
  sums.reported += static_cast<double>(command.duration);
  sums.windows += static_cast<double>(command.done - command.entered);
}

std::map<const Row*, WrongReads> Readings::covered_by(const Finding& finding,
                                                      const TrustTable& trust) const {
  std::map<const Row*, WrongReads> covered;
  for (const CommandId id : finding.commands) {
    const auto command = std::ranges::lower_bound(listed_, id, {}, &ReadCommand::id);
    if (command == listed_.end() || command->id != id) continue;
    const CounterMask counters = spoilt(unrepaired(*command), finding, command->row(), trust);
    if (counters == 0) continue;
    WrongReads& wrong = covered[&command->row()];
    ++wrong.count;
    wrong.counters |= unrepaired(*command);
    wrong.listed.push_back(&*command);
  }
  const bool lists_meet = finding.commands.size() < kListedCommands &&
                          (listed_.size() < kMaxListed || finding.commands.empty() ||
                           finding.commands.back() <= listed_.back().id);
  if (lists_meet) return covered;

  // Past the end of either list, the program may have read any command that the finding covers.
  for (const RowReads& reads : rows_) {
    const Row* row = reads.row;
    if (row == nullptr || row->device != finding.device ||
        std::ranges::count(finding.command_types, row->type) == 0) {
      continue;
    }
    std::uint64_t count = 0;
    for (CounterMask read = 1; read <= kEveryCounter; ++read) {
      if (reads.by_unrepaired[read] == 0 || spoilt(read, finding, *row, trust) == 0) continue;
      count += reads.by_unrepaired[read];
      covered[row].counters |= read;
    }
    const std::uint64_t durations = wrong_durations(finding, *row);
    if (count > 0) covered[row].count = std::min(count, durations > 0 ? durations : finding.count);
  }
  return covered;
}

std::map<const Row*, WrongReads> Readings::wrong_reads(const FileVerdict& file) const {
  std::map<const Row*, WrongReads> by_row;
  for (const Finding& finding : file.findings) {
    if (finding.level == Level::kAdvice) continue;
    for (auto& [row, wrong] : covered_by(finding, file.devices[finding.device].trust)) {
      wrong.rule = finding.rule;
      wrong.durations =
          wrong_durations(finding, *row) > 0 && (wrong.counters & kDurationCounters) != 0;
      WrongReads& worst = by_row[row];
      if (std::pair(wrong.durations, wrong.count) > std::pair(worst.durations, worst.count)) {
        worst = std::move(wrong);
      }
    }
  }
  return by_row;
}

Reads Readings::reads(const Row& row, const Confirmation& driver) const {
  if (row.index >= rows_.size()) return {};
  const RowReads& read = rows_[row.index];
  Reads reads = read.reads;
  if (reads.wrong > 0) reads.rule = kQueryBeforeComplete.id;
  reads.confirmation = read.any_end ? driver : Confirmation{Doubt::kNoWork};

  // A repair that kept the driver's durations shares their evidence. Others timed on the host.
  const Repaired& sums = read.warm.given > 0 ? read.warm : read.first;
  if (sums.given > 0 && std::abs(sums.given - sums.reported) > sums.given / 100 &&
      row.command_class != CommandClass::kSync) {
    const double excess = std::abs(sums.windows / sums.given - 1);
    reads.confirmation = {excess <= kConfirmedExcess ? Doubt::kNone : Doubt::kLoose, excess};
  }
  if (read.any_untimed)
    reads.confirmation.doubt = std::max(reads.confirmation.doubt, Doubt::kPartlyTimed);
  return reads;
}

}  // namespace clwitness::durations
