#include "tools/timing/duration_rows.h"

#include "tools/model/error_name.h"

namespace clwitness {
namespace {

class WarmTally {
 public:
  void add(const Timing& timing) {
    all.add(timing);
    if (!timing.first_launch) warm_.add(timing);
  }
  TotalAndWarm totals() const { return {all.total(), warm_.total()}; }

  Tally all;

 private:
  Tally warm_;
};

// START and END that moved together still give the duration. A marker has only its place.
bool mixes_clocks(CounterMask read, const Coverage& cover) {
  return cover.effect == Effect::kShifted && (read & kExecutionCounters) != 0 &&
         ((read & kHostCounters) != 0 || class_of(cover.type) == CommandClass::kSync);
}

void add_wrong_reads(const Readings& readings, const Finding& finding, Column<bool>& counted,
                     std::vector<DurationRow>& rows) {
  for (const Coverage& cover : finding.covers) {
    cover.commands.for_each([&](CommandId id) {
      const CommandReading reading = readings.of(id);
      if (reading.read == 0 || !reading.timing.finished()) return;
      Reads& reads = rows[reading.kind().id].reads;
      const CounterMask read = reading.unrepaired();
      if (!misleads(read, cover)) {
        if (mixes_clocks(read, cover)) reads.two_clocks = finding.rule;
        return;
      }
      const bool duration = spoils_duration(cover.effect, cover.counters & read);
      if (reads.rule.empty() || (duration && !reads.wrong_durations)) reads.rule = finding.rule;
      reads.wrong_durations |= duration;
      reads.wrong += counted[id] ? 0 : 1;
      counted.set(id, true);
    });
  }
}

void add_reads(const Readings& readings, std::span<const Finding> findings,
               std::vector<DurationRow>& rows) {
  std::vector<WarmTally> given(rows.size());
  readings.timings().for_each_by_queue([&](CommandId id, const Timing& timing) {
    const CommandReading reading = readings.of(id);
    Reads& reads = rows[reading.kind().id].reads;
    reads.failed += reading.failed != 0;
    if (reading.read == 0 || !timing.finished()) return;
    ++reads.commands;
    reads.durations += reading.has_duration();
    reads.repaired += reading.repaired != 0;
    if (has(reading.read, kEnd)) given[reading.kind().id].add(reading.as_given());
  });
  for (DurationRow& row : rows) row.reads.given = given[row.kind.id].totals();
  Column<bool> counted;
  for (const Finding& finding : findings) {
    if (finding.level != Level::kAdvice) add_wrong_reads(readings, finding, counted, rows);
  }
}

}  // namespace

std::string_view state_name(ReadingsState state) {
  constexpr std::string_view kNames[] = {"none", "confirmed", "calibrated", "unconfirmed", "wrong"};
  return kNames[static_cast<std::size_t>(state)];
}

TotalAndWarm& TotalAndWarm::operator+=(const TotalAndWarm& other) {
  all += other.all;
  warm += other.warm;
  return *this;
}

ReadingsState Reads::state() const {
  if (wrong + failed > 0) return ReadingsState::kWrong;
  if (commands == 0) return ReadingsState::kNone;
  const DurationState state = two_clocks.empty() ? given.all.state() : DurationState::kUnconfirmed;
  return state == DurationState::kConfirmed    ? ReadingsState::kConfirmed
         : state == DurationState::kCalibrated ? ReadingsState::kCalibrated
                                               : ReadingsState::kUnconfirmed;
}

Reads& Reads::operator+=(const Reads& other) {
  if (rule.empty() || (other.wrong_durations && !wrong_durations)) rule = other.rule;
  if (two_clocks.empty()) two_clocks = other.two_clocks;
  wrong_durations |= other.wrong_durations;
  commands += other.commands;
  durations += other.durations;
  repaired += other.repaired;
  failed += other.failed;
  wrong += other.wrong;
  given += other.given;
  return *this;
}

DurationRow& DurationRow::operator+=(const DurationRow& other) {
  total += other.total;
  reads += other.reads;
  group += other.group;
  out_of_order |= other.out_of_order;
  group_size = std::max(group_size, other.group_size);
  return *this;
}

// A program that read a whole duration beside another clock's counters may never compare them.
bool misleads(CounterMask read, const Coverage& cover) {
  if (cover.effect == Effect::kWrong || cover.effect == Effect::kScaled) {
    return (read & cover.counters) != 0;
  }
  return mixes_clocks(read, cover) && ((read & kDurationCounters) != kDurationCounters ||
                                       class_of(cover.type) == CommandClass::kSync);
}

std::vector<DurationRow> duration_rows(const Readings& readings,
                                       std::span<const Finding> findings) {
  const Timings& timings = readings.timings();
  const Table& table = timings.table();
  std::vector<std::uint32_t> group_sizes(table.kinds.size());
  for (const CommandKind& kind : table.kinds) ++group_sizes[timings.group_of(kind)];

  std::vector<WarmTally> tallies(table.kinds.size());
  std::vector<Tally> groups(table.kinds.size());
  timings.for_each_by_queue([&](CommandId /*id*/, Timing timing) {
    const CommandKind& kind = *timing.shape->kind;
    tallies[kind.id].add(timing);
    if (group_sizes[timings.group_of(kind)] == 1) return;
    timing.shares_window = false;
    groups[timings.group_of(kind)].add(timing);
  });
  timings.estimator().for_each_counted([&](const Skipped& /*skipped*/, const Timing& timing) {
    tallies[timing.shape->kind->id].add(timing);
    groups[timings.group_of(*timing.shape->kind)].add(timing);
  });

  std::vector<DurationRow> rows;
  for (const CommandKind& kind : table.kinds) {
    DurationRow& row = rows.emplace_back(DurationRow{kind, tallies[kind.id].totals()});
    const std::uint32_t group = timings.group_of(kind);
    if (group_sizes[group] == 1) continue;
    row.group = groups[group].total();
    row.group_size = group_sizes[group];
  }
  for (const Shape* shape : table.shapes()) {
    if (shape->kind != nullptr) rows[shape->kind->id].out_of_order |= !shape->queue.in_order;
  }
  if (!readings.empty()) add_reads(readings, findings, rows);
  return rows;
}

std::vector<Refusal> refusals(const Table& table) {
  std::map<std::pair<std::string, std::string>, std::uint64_t> counts;
  for (CommandId id = 0; table.info.commands.failed > 0 && id < table.commands.size; ++id) {
    const Shape& shape = table.shape_of(id);
    if (table.commands.outcome[id] != Outcome::kFailed || shape.inner) continue;
    ++counts[{CommandKind{0, shape.type, shape.name}.phrase(), error_name(table.command(id))}];
  }
  std::vector<Refusal> all;
  all.reserve(counts.size());
  for (const auto& [key, count] : counts) all.push_back({key.first, key.second, count});
  return all;
}

}  // namespace clwitness
