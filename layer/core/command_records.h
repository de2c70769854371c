#pragma once

#include <utility>

#include "layer/core/records.h"

// The records of commands and of the waits for them. They are inline because they are most of the
// layer's own cost.
namespace clwitness::layer {

// Longer lists of events are cut, which can only lose a dependency.
inline constexpr std::size_t kMaxListedEvents = 1024;

constexpr std::size_t body_bound_with_events(std::size_t events) {
  return kNumbersOnlyBound + std::min(events, kMaxListedEvents) * kNumberBytes;
}

[[gnu::always_inline]] inline void encode_events(Encoder& out, int field, const ChunkWriter& writer,
                                                 std::span<const EventId> events) {
  if (events.empty()) return;
  out.list(field, std::min(events.size(), kMaxListedEvents),
           [&](std::size_t i) { return writer.reference_to(events[i]); });
}

// Needs room for a body_bound_with_events.
[[gnu::always_inline]] inline EventId write_enqueue(ChunkWriter& writer, CallTimes times,
                                                    std::uint32_t shape, std::int32_t result,
                                                    std::span<const EventId> wait_list,
                                                    std::uint32_t odds) {
  using field::Enqueue;
  writer.append_reserved(
      field::Record::kEnqueue, times.returned, [&](Encoder & out) __attribute__((always_inline)) {
        out.number(Enqueue::kShape, shape);
        out.number(Enqueue::kDuration, writer.time() - times.entered);
        out.signed_number(Enqueue::kResult, result);
        encode_events(out, Enqueue::kWaitList, writer, wait_list);
        out.number(Enqueue::kOdds, odds);
      });
  writer.count_commands(1);
  return writer.take_event();
}

[[gnu::always_inline]] inline bool write_call(ChunkWriter& writer, CallTimes times,
                                              std::uint16_t function, const CallRecord& call) {
  using field::Call;
  const std::size_t bound =
      body_bound_with_events(call.events.size()) + std::min(call.name.size(), kMaxTextBytes);
  return writer.append(
      field::Record::kCall, times.returned,
      bound, [&](Encoder & out) __attribute__((always_inline)) {
        out.number(Call::kKind, call.kind);
        // Flushes, finishes, waits and polls are frequent, and their kind names their function.
        if (call.kind < CallKind::kFlush || call.kind > CallKind::kPoll)
          out.number(Call::kFunction, function);
        out.number(Call::kDuration, writer.time() - times.entered);
        out.signed_number(Call::kResult, call.result);
        out.number(Call::kQueue, call.queue);
        encode_events(out, Call::kEvents, writer, call.events);
        out.signed_number(Call::kStatus, call.status);
        out.number(Call::kRepeats, call.repeats);
        if (call.kind < CallKind::kBuild) return;
        out.number(Call::kBytes, call.bytes);
        if (call.program != 0) out.fixed(Call::kProgram, call.program);
        out.text(Call::kName, call.name);
      });
}

// The driver's answers about one command.
struct Counters {
  // What a value still holds when the driver did not write it.
  static constexpr std::uint64_t kUnwritten = 0xC1A5'7E57'5EED'F00D;

  std::size_t asked = 0;     // how many of the five were queried
  std::uint32_t absent = 0;  // bit n: the API has no counter n for this command
  bool usual = false;        // all five were given
  std::array<std::uint64_t, kCounters> values;
  std::array<std::int32_t, kCounters> results;
};

// For any answers at all.
void write_completion(ChunkWriter& writer, HostTime seen, EventId event, std::int32_t status,
                      const Counters& counters);

// The same bytes, for a complete command with five good counters.
[[gnu::always_inline]] inline void write_usual_completion(ChunkWriter& writer, HostTime seen,
                                                          EventId event, const Counters& counters) {
  writer.append(
      field::Record::kCompletion, seen,
      kNumbersOnlyBound, [&](Encoder & out) __attribute__((always_inline)) {
        out.present_number(field::Completion::kEvent, writer.reference_to(event));
        std::uint64_t previous = std::exchange(writer.last_queued(), counters.values[0]);
        out.nested(field::Completion::kCounters, kCounters * kNumberBytes, [&] {
#pragma GCC unroll 5
          for (const std::uint64_t value : counters.values) {
            out.signed_varint(static_cast<std::int64_t>(value - std::exchange(previous, value)));
          }
        });
      });
}

}  // namespace clwitness::layer
