#include "tools/durations/readings.h"

#include "tools/durations/rules/rules.h"

namespace clwitness::durations {
namespace {

constexpr std::size_t kMaxListed = 1U << 17;

// A repair that only moved START and END has passed on whatever is wrong with their difference.
CounterMask unrepaired(const ReadCommand& command) {
  const double counts = static_cast<double>(command.duration) / command.row().unit;
  const auto given = static_cast<double>(device_gap(command.from, command.to));
  const bool only_moved = command.timed && command.has_duration() &&
                          command.row().command_class != CommandClass::kSync &&
                          std::abs(given - counts) < 1;
  return (command.read & ~command.repaired) | (only_moved ? kDurationCounters : 0);
}

// Whether a program that read these counters of a covered command got a wrong time from them.
bool misleads(CounterMask read, const Coverage& cover) {
  switch (cover.effect) {
    case Effect::kWrong:
    case Effect::kScaled:
      return (read & cover.counters) != 0;
    case Effect::kShifted:
      // START and END that moved together still give the duration. A marker has only its place.
      return (read & kExecutionCounters) != 0 &&
             ((read & kHostCounters) != 0 || class_of(cover.type) == CommandClass::kSync);
    case Effect::kOtherClock:
      break;
  }
  return false;
}

// A program that read a whole duration beside the other clock's counters may never compare them.
bool surely_misleads(CounterMask read, const Coverage& cover) {
  const bool has_duration = (read & kDurationCounters) == kDurationCounters;
  return misleads(read, cover) && (cover.effect != Effect::kShifted || !has_duration ||
                                   class_of(cover.type) == CommandClass::kSync);
}

}  // namespace

std::uint64_t wrong_durations(const Finding& finding, const Row& row) {
  if (finding.device != row.device || finding.level == Level::kAdvice) return 0;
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

std::map<const Row*, WrongReads> Readings::covered_by(const Finding& finding, Test test) const {
  std::map<const Row*, WrongReads> covered;
  std::map<CommandType, std::vector<const Coverage*>> by_type;
  for (const Coverage& cover : finding.covers) by_type[cover.type].push_back(&cover);
  for (const ReadCommand& command : listed_) {
    const Row& row = command.row();
    const CounterMask read = unrepaired(command);
    const auto misled = [&](const Coverage* cover) {
      return test(read, *cover) && cover->contains(command.id, row.type, row.name);
    };
    if (row.device != finding.device || std::ranges::none_of(by_type[row.type], misled)) continue;
    WrongReads& wrong = covered[&row];
    ++wrong.count;
    wrong.counters |= read;
    wrong.listed.push_back(&command);
  }
  if (listed_.size() < kMaxListed) return covered;

  // Past the end of the list, the program may have read any command that the finding covers.
  for (const RowReads& reads : rows_) {
    const Row* row = reads.row;
    if (row == nullptr || row->device != finding.device) continue;
    const std::uint64_t durations = wrong_durations(finding, *row);
    std::uint64_t count = 0;
    for (CounterMask read = 1; read <= kEveryCounter; ++read) {
      const auto misled = [&](const Coverage* cover) {
        return test(read, *cover) &&
               (durations > 0 || !spoils_duration(cover->effect, cover->counters));
      };
      if (reads.by_unrepaired[read] == 0 || std::ranges::none_of(by_type[row->type], misled))
        continue;
      count += reads.by_unrepaired[read];
      covered[row].counters |= read;
    }
    if (count > 0) covered[row].count = std::min(count, durations > 0 ? durations : finding.count);
  }
  return covered;
}

std::map<const Row*, WrongReads> Readings::wrong_reads(const FileVerdict& file) const {
  std::map<const Row*, WrongReads> by_row;
  for (const Finding& finding : file.findings) {
    if (finding.level == Level::kAdvice) continue;
    for (auto& [row, wrong] : covered_by(finding, surely_misleads)) {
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

std::map<const Row*, std::string> Readings::reads_across_clocks(const FileVerdict& file) const {
  std::map<const Row*, std::string> rules;
  for (const Finding& finding : file.findings) {
    for (const auto& [row, reads] : covered_by(finding, misleads)) rules[row] = finding.rule;
  }
  return rules;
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
