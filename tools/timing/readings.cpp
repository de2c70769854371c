#include "tools/timing/readings.h"

namespace clwitness {
namespace {

// A duration from the host's clock is bound to agree with that clock, so only its error tells.
std::int64_t host_error_of(const CommandColumns& commands, const CommandReading& reading) {
  // The library gives no less.
  constexpr std::int64_t kLeastDuration = 1000;
  const Timing& timing = reading.timing;
  const std::int64_t given =
      std::clamp<std::int64_t>(device_gap(reading.from, reading.to), 0, INT64_MAX / 4);
  if (const Interval alone = {commands.isolated_from[reading.id],
                              commands.isolated_until[reading.id]};
      alone.known()) {
    const std::int64_t timed =
        std::max<std::int64_t>(alone.length() - commands.launch_cost[reading.id], 0);
    if (std::abs(given - timed) <= kLeastDuration)
      return commands.launch_cost_error[reading.id] + kLeastDuration;
  }
  const bool drivers = timing.has_duration() && timing.basis != Timing::Basis::kIsolated;
  if (drivers) return std::abs(given - timing.duration) + timing.duration_error;
  // It is only a share of a window.
  return timing.window.known() ? std::max(given, timing.window.length() - given) : given;
}

}  // namespace

CounterMask CommandReading::unrepaired() const {
  const bool only_moved = has_duration() && timing.works() &&
                          timing.reported == device_gap(from, to) &&
                          timing.basis != Timing::Basis::kCorrected;
  return (read & ~repaired) | (only_moved ? kDurationCounters : 0);
}

Timing CommandReading::as_given() const {
  Timing given = timing;
  if (!has_duration() || (unrepaired() & kDurationCounters) != 0) return given;
  given.basis = Timing::Basis::kMeasured;
  given.wrong = given.timed_as_batch = false;
  given.duration = std::max<std::int64_t>(device_gap(from, to), 0);
  return given;
}

Readings::Readings(const Timings& timings)
    : timings_(timings),
      from_table_(table().info.process.imported()),
      empty_(!from_table_ && table().queries.size == 0) {
  for (std::uint64_t index = 0; index < table().queries.size; ++index) add(table().query(index));
}

QuerySlip Readings::slip_of(const ProfilingQuery& query) const {
  constexpr std::int32_t kInvalidValue = -30;
  constexpr std::int32_t kInvalidEvent = -58;
  if (query.delivered || query.answer.state == Reading::State::kAbsent) return QuerySlip::kNone;
  // Another unknown event may be one of a gap.
  if (!query.event) {
    return query.answer.error == kInvalidEvent ? QuerySlip::kBadArgument : QuerySlip::kNone;
  }
  if (query.event->user_event) return QuerySlip::kUserEvent;
  if (query.counter >= kCounterCount) {
    return query.answer.has_value() ? QuerySlip::kNone : QuerySlip::kBadArgument;
  }

  const CommandColumns& commands = table().commands;
  const CommandId id = query.event->id;
  const Shape& shape = table().shape_of(id);
  if (shape.kind == nullptr || shape.inner) return QuerySlip::kNone;
  // A SYCL runtime refuses a query that is not allowed before the recorder sees it.
  if (table().info.devices[shape.queue.device].api == Api::kSycl) return QuerySlip::kNone;
  if (shape.queue.profiling != Queue::Profiling::kAsked) return QuerySlip::kNoProfiling;

  const Reading settled = commands.reading(id, query.counter);
  if (query.answer.error == kInvalidValue && settled.has_value()) return QuerySlip::kBadArgument;
  const bool complete = is_known(commands.seen_done[id]) && commands.seen_done[id] <= query.entered;
  const bool same = settled.state == query.answer.state && settled.value == query.answer.value;
  // Without the final value, only a refusal shows that the query came too soon.
  const bool too_early = !complete && !same && (settled.has_value() || !query.answer.has_value());
  return too_early ? QuerySlip::kTooEarly : QuerySlip::kNone;
}

void Readings::add(const ProfilingQuery& query) {
  if (!query.event || query.event->user_event || query.counter >= kCounterCount) return;
  const CommandId id = query.event->id;
  const CounterMask counter = bit(query.counter);
  const QuerySlip slip = slip_of(query);
  // A few drivers answer without the flag.
  if (slip != QuerySlip::kNone && !(slip == QuerySlip::kNoProfiling && query.answer.has_value())) {
    return failed_.set(id, failed_[id] | (counter & ~read_[id]));
  }
  if (!query.delivered && query.answer.state == Reading::State::kAbsent) return;
  failed_.set(id, failed_[id] & ~counter);
  read_.set(id, read_[id] | counter);
  if (query.delivered) repaired_.set(id, repaired_[id] | counter);
  changes_[query.counter].set(id, query.delivered.value_or(query.answer.value) -
                                      table().commands.counter[query.counter][id]);
}

DeviceTime Readings::given(CommandId id, Counter counter) const {
  return table().commands.counter[counter][id] + changes_[counter][id];
}

CommandReading Readings::of(CommandId id) const {
  CommandReading reading{id, timings_.of(id), read_[id], repaired_[id], failed_[id]};
  for (const Counter counter : kAllCounters) {
    if (from_table_ && table().commands.reading(id, counter).has_value()) {
      reading.read |= bit(counter);
    }
  }
  if (reading.read == 0) return reading;
  reading.from = given(id, reading.from_counter());
  reading.to = given(id, reading.to_counter());
  if (reading.has_duration() && (reading.unrepaired() & kDurationCounters) == 0) {
    Timing& timing = reading.timing;
    const std::int64_t error = host_error_of(table().commands, reading);
    if (error > timing.duration / 100 + timing.duration_error)
      timing.support = Timing::Support::kNone;
    timing.duration_error = error;
  }
  return reading;
}

WitnessStamp Readings::stamp(const CommandReading& reading, Counter counter) const {
  Reading value = table().commands.reading(reading.id, counter);
  if (has(reading.repaired, counter)) value.state = Reading::State::kValue;
  value.value = given(reading.id, counter);
  return {.command = reading.id,
          .type = reading.kind().type,
          .name = reading.kind().name,
          .thread = table().commands.thread[reading.id],
          .counter = counter,
          .reading = value,
          .earliest = table().commands.entered[reading.id],
          .latest = reading.timing.window.end};
}

}  // namespace clwitness
